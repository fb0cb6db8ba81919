// Bilinear sample of a square detector; at runs from 0 to 1 and is clamped to the edge.
float detector_at(__global const float *detector, int pixels, float2 at)
{
    const float2 p = clamp(at, 0.0f, 1.0f) * (float)(pixels - 1);
    const int2 cell = min(convert_int2(p), pixels - 2);
    const float2 f = p - convert_float2(cell);
    __global const float *row = detector + cell.y * pixels + cell.x;
    return mix(mix(row[0], row[1], f.x), mix(row[pixels], row[pixels + 1], f.x), f.y);
}

// Each view has a 3x4 matrix from the cube [-1, 1]^3 to its detector. The views
// come in batches, so the volume is added to.
__kernel void backproject(__global const float *projections, __constant float4 *matrices,
                          __global float *volume, int side, int pixels, int views)
{
    const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x >= side || y >= side || z >= side)
        return;

    const float spacing = 2.0f / (side - 1);
    const float4 voxel = (float4)(x * spacing - 1.0f, y * spacing - 1.0f, z * spacing - 1.0f, 1.0f);
    float sum = 0.0f;
    for (int view = 0; view < views; view++) {
        __constant float4 *m = matrices + 3 * view;
        float nearness = 1.0f / dot(m[2], voxel);
        float2 at = (float2)(dot(m[0], voxel), dot(m[1], voxel)) * nearness;
        sum += nearness * nearness * detector_at(projections + view * pixels * pixels, pixels, at);
    }
    volume[(z * side + y) * side + x] += sum;
}
