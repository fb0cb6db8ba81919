#define DIM 32
#define WINDOW 5
#define SPAN (2 * WINDOW - 1)

// Tensors are [heads][height][width][DIM]; bias is [heads][SPAN][SPAN], by relative position.
__kernel void neighbourhood_attention(__global const float *query, __global const float *keys,
                                      __global const float *values, __global const float *bias,
                                      __global float *out, int width, int height, float scale)
{
    const int x = get_global_id(0), y = get_global_id(1), head = get_global_id(2);
    if (x >= width || y >= height)
        return;
    // Near an edge the window slides inwards, so every pixel has as many neighbours.
    const int left = clamp(x - WINDOW / 2, 0, width - WINDOW);
    const int top = clamp(y - WINDOW / 2, 0, height - WINDOW);
    const size_t plane = (size_t)head * height * width;
    const size_t self = (plane + y * width + x) * DIM;
    bias += (head * SPAN + top - y + WINDOW - 1) * SPAN + left - x + WINDOW - 1;

    float q[DIM], score[WINDOW][WINDOW], best = -INFINITY;
    for (int d = 0; d < DIM; d++)
        q[d] = query[self + d] * scale;
    for (int j = 0; j < WINDOW; j++) {
        for (int i = 0; i < WINDOW; i++) {
            __global const float *key = keys + (plane + (top + j) * width + left + i) * DIM;
            float s = bias[j * SPAN + i];
            for (int d = 0; d < DIM; d++)
                s += q[d] * key[d];
            score[j][i] = s;
            best = fmax(best, s);
        }
    }

    float sum[DIM] = {0.0f}, total = 0.0f;
    for (int j = 0; j < WINDOW; j++) {
        for (int i = 0; i < WINDOW; i++) {
            __global const float *value = values + (plane + (top + j) * width + left + i) * DIM;
            float weight = exp(score[j][i] - best);
            total += weight;
            for (int d = 0; d < DIM; d++)
                sum[d] += weight * value[d];
        }
    }
    for (int d = 0; d < DIM; d++)
        out[self + d] = sum[d] / total;
}
