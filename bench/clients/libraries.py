"""Times routines of CLBlast and PyOpenCL on the first OpenCL device, and checks their results.

Prints a name and a median in milliseconds for each, or for those that the arguments name.
"""

import ctypes
import statistics
import sys
import time

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
from pyopencl.algorithm import RadixSort, copy_if
from pyopencl.bitonic_sort import BitonicSort
from pyopencl.scan import InclusiveScanKernel

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))
random = np.random.default_rng(1)
blas = ctypes.CDLL("libclblast.so.1")
ROW_MAJOR, AS_IS, TRANSPOSED = 101, 111, 112


def floats(*shape):
    host = random.random(shape, np.float32)
    return host, cla.to_device(queue, host, allocator=pool)


def ints(n):
    host = random.integers(0, 1 << 30, n, np.int32)
    return host, cla.to_device(queue, host, allocator=pool)


def call(routine, *args):
    """Passes an array as its buffer and an offset of 0."""
    words = []
    for a in args:
        if isinstance(a, cla.Array):
            words += [ctypes.c_void_p(a.data.int_ptr), ctypes.c_size_t(0)]
        else:
            words.append(ctypes.c_float(a) if isinstance(a, float) else ctypes.c_size_t(a))
    status = routine(*words, ctypes.byref(ctypes.c_void_p(queue.int_ptr)), None)
    assert status == 0, status


def gemm(n):
    (a, da), (b, db), (_, dc) = floats(n, n), floats(n, n), floats(n, n)

    def run():
        call(blas.CLBlastSgemm, ROW_MAJOR, AS_IS, AS_IS, n, n, n, 1.0, da, n, db, n, 0.0, dc, n)
        return dc

    return run, a @ b


def gemv(n, form):
    (a, da), (x, dx), (_, dy) = floats(n, n), floats(n), floats(n)

    def run():
        call(blas.CLBlastSgemv, ROW_MAJOR, form, n, n, 1.0, da, n, dx, 1, 0.0, dy, 1)
        return dy

    return run, (a if form == AS_IS else a.T) @ x


def reduction(n):
    (x, dx), (y, dy) = floats(n), floats(n)
    return lambda: cla.dot(dx, dy), x.astype(float) @ y


def scan(n):
    (x, dx), (_, dy) = ints(n), ints(n)
    kernel = InclusiveScanKernel(context, np.int32, "a + b", "0")
    return lambda: (kernel(dx, dy, allocator=pool), dy)[1], np.cumsum(x, dtype=np.int32)


def select(n):
    x, dx = ints(n)
    return lambda: copy_if(dx, "ary[i] % 3 == 0")[1], np.sum(x % 3 == 0)


def radix_sort(n):
    x, dx = ints(n)
    sort = RadixSort(context, "int *a", key_expr="a[i]", sort_arg_names=["a"])
    return lambda: sort(dx, key_bits=30, allocator=pool)[0][0], np.sort(x)


def bitonic_sort(n):
    x, dx = floats(n)
    sort = BitonicSort(context)
    return lambda: sort(dx.copy(), axis=0)[0], np.sort(x)


ROUTINES = {
    "clblast/gemm-256": lambda: gemm(256),
    "clblast/gemm-1024": lambda: gemm(1024),
    "clblast/gemv": lambda: gemv(4096, AS_IS),
    "clblast/gemv-transposed": lambda: gemv(4096, TRANSPOSED),
    "pyopencl/reduction": lambda: reduction(1 << 22),
    "pyopencl/scan": lambda: scan(1 << 22),
    "pyopencl/select": lambda: select(1 << 21),
    "pyopencl/radix-sort": lambda: radix_sort(1 << 18),
    "pyopencl/bitonic-sort": lambda: bitonic_sort(1 << 18),
}

for name in sys.argv[1:] or ROUTINES:
    run, want = ROUTINES[name]()
    np.testing.assert_allclose(run().get(), want, rtol=1e-3 if np.asarray(want).dtype.kind == "f" else 0)
    times, began = [], time.perf_counter()
    while len(times) < 4 or time.perf_counter() - began < 0.6:
        start = time.perf_counter()
        run()
        queue.finish()
        times.append(time.perf_counter() - start)
    print(name, "%.3f" % (1000 * statistics.median(times[len(times) // 2 :])), flush=True)
