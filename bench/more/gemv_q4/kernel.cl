#define BLOCK 32
#define LANES 32
#define ROWS 4

// A block of weights is 16 bytes and one half-precision scale. Low nibbles hold its
// first 16 weights and high nibbles the rest, each offset by 8.
static float block_dot(__global const uchar4 *packed, __global const float4 *x)
{
    float sum = 0.0f;
    for (int i = 0; i < 4; i++) {
        uchar4 pair = packed[i];
        sum += dot(convert_float4(pair & (uchar4)15) - 8.0f, x[i]);
        sum += dot(convert_float4(pair >> (uchar4)4) - 8.0f, x[i + 4]);
    }
    return sum;
}

// LANES work-items share a row, and a group covers ROWS rows.
__kernel void gemv_q4(__global const uchar4 *weights, __global const half *scales,
                      __global const float4 *x, __global float *y, uint rows, uint columns)
{
    __local float partial[ROWS][LANES];
    const size_t lane = get_local_id(0), slot = get_local_id(1), row = get_global_id(1);
    const size_t blocks = columns / BLOCK;

    float sum = 0.0f;
    if (row < rows) {
        for (size_t b = lane; b < blocks; b += LANES) {
            size_t block = row * blocks + b;
            sum += vload_half(block, scales) * block_dot(weights + 4 * block, x + 8 * b);
        }
    }
    partial[slot][lane] = sum;
    for (size_t step = LANES / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < step)
            partial[slot][lane] += partial[slot][lane + step];
    }
    if (lane == 0 && row < rows)
        y[row] = partial[slot][0];
}
