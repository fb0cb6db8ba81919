#define DIM 32

// Tensors are [sequence][token][head][DIM]. A head remembers the past as a DIM x DIM
// matrix, of which each of the group's DIM work-items keeps one column in registers.
__kernel void linear_attention(__global const float *query, __global const float *key,
                               __global const float *value, __global const float *gate,
                               __global float *out, int heads, int tokens)
{
    __local float q[DIM], k[DIM], keep[DIM];
    const size_t column = get_local_id(0), head = get_group_id(0), sequence = get_group_id(1);
    const float scale = rsqrt((float)DIM);

    float state[DIM];
    for (int row = 0; row < DIM; row++)
        state[row] = 0.0f;

    for (int token = 0; token < tokens; token++) {
        const size_t at = ((sequence * tokens + token) * heads + head) * DIM + column;
        q[column] = query[at] * scale;
        k[column] = key[at];
        keep[column] = 1.0f / (1.0f + exp(-gate[at]));
        barrier(CLK_LOCAL_MEM_FENCE);

        const float v = value[at];
        float sum = 0.0f;
        #pragma unroll
        for (int row = 0; row < DIM; row++) {
            state[row] = keep[row] * state[row] + k[row] * v;
            sum += q[row] * state[row];
        }
        out[at] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
