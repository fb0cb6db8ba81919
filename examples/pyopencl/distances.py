"""Finds each point's nearest centre with PyOpenCL on weft, and checks it with NumPy.

    python3 distances.py                      # with weft's driver installed; see docs/opencl.md
    WEFT_DEVICE=cuda python3 distances.py     # on another device
"""

import sys

import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = """
kernel void nearest(global const float4 *points, global const float4 *centres, int n, global float *distances)
{
    float4 point = points[get_global_id(0)];
    float least = INFINITY;
    for (int i = 0; i < n; i++)
        least = fmin(least, distance(point, centres[i]));
    distances[get_global_id(0)] = least;
}
"""

platforms = [p for p in cl.get_platforms() if p.name == "weft"]
if not platforms:
    sys.exit("weft's OpenCL driver is not installed")
device = platforms[0].get_devices(cl.device_type.DEFAULT)[0]
context = cl.Context([device])
queue = cl.CommandQueue(context)

random = np.random.default_rng(1)
points = random.random((50_000, 4), np.float32)
centres = random.random((16, 4), np.float32)

points_there, centres_there = (cl.array.to_device(queue, a) for a in (points, centres))
distances = cl.array.empty(queue, len(points), np.float32)
program = cl.Program(context, SOURCE).build()
program.nearest(queue, distances.shape, None, points_there.data, centres_there.data, np.int32(len(centres)), distances.data)
mean = cl.array.sum(distances).get() / len(points)  # PyOpenCL writes this kernel itself

expected = np.linalg.norm(points[:, None] - centres, axis=2).min(axis=1)
np.testing.assert_allclose(distances.get(), expected, rtol=1e-5)
np.testing.assert_allclose(mean, expected.mean(), rtol=1e-4)
print(f"mean distance {mean:.4f} on {device.name}; NumPy agrees")
