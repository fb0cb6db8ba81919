#define DIM 32
#define TILE 16

// Tensors are [heads][tokens][DIM]. The forward pass saved the log of each row's softmax sum,
// and delta is the dot product of each row of its output with the gradient of that row.
// A work-item owns one key, so the sums need no atomics.
__kernel void attention_backward(__global const float *q, __global const float *k, __global const float *v,
                                 __global const float *d_out, __global const float *log_sum,
                                 __global const float *delta, __global float *d_k, __global float *d_v,
                                 int tokens, float scale)
{
    __local float q_tile[TILE][DIM], d_tile[TILE][DIM];
    const int t = get_local_id(0), key = get_global_id(0);
    const size_t head = get_global_id(1) * tokens;
    const bool live = key < tokens;

    float my_k[DIM], my_v[DIM], sum_k[DIM], sum_v[DIM];
    for (int d = 0; d < DIM; d++) {
        my_k[d] = live ? k[(head + key) * DIM + d] : 0.0f;
        my_v[d] = live ? v[(head + key) * DIM + d] : 0.0f;
        sum_k[d] = sum_v[d] = 0.0f;
    }

    for (int start = 0; start < tokens; start += TILE) {
        const int rows = min(TILE, tokens - start);
        for (int i = t; i < rows * DIM; i += get_local_size(0)) {
            q_tile[i / DIM][i % DIM] = q[(head + start) * DIM + i];
            d_tile[i / DIM][i % DIM] = d_out[(head + start) * DIM + i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        for (int row = 0; row < rows; row++) {
            float score = 0.0f, d_weight = 0.0f;
            for (int d = 0; d < DIM; d++) {
                score += q_tile[row][d] * my_k[d];
                d_weight += d_tile[row][d] * my_v[d];
            }
            float weight = exp(score * scale - log_sum[head + start + row]);
            float d_score = weight * (d_weight - delta[head + start + row]) * scale;
            for (int d = 0; d < DIM; d++) {
                sum_k[d] += d_score * q_tile[row][d];
                sum_v[d] += weight * d_tile[row][d];
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (live) {
        for (int d = 0; d < DIM; d++) {
            d_k[(head + key) * DIM + d] = sum_k[d];
            d_v[(head + key) * DIM + d] = sum_v[d];
        }
    }
}
