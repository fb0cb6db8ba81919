#define DIM 32
#define TILE 32

// Q, K, V and O are [heads][len][DIM]; len is a multiple of TILE.
__kernel void attention(__global const float *Q, __global const float *K, __global const float *V,
                        __global float *O, int len, float scale)
{
    __local float k_tile[TILE][DIM];
    __local float v_tile[TILE][DIM];
    const int row = get_global_id(0);
    const int lid = get_local_id(0);
    const int head = get_global_id(1) * len * DIM;

    float q[DIM], acc[DIM];
    for (int d = 0; d < DIM; d++) {
        q[d] = Q[head + row * DIM + d] * scale;
        acc[d] = 0.0f;
    }

    float top = -INFINITY, sum = 0.0f;
    for (int start = 0; start <= get_group_id(0) * TILE; start += TILE) {
        for (int i = lid; i < TILE * DIM; i += TILE) {
            k_tile[i / DIM][i % DIM] = K[head + start * DIM + i];
            v_tile[i / DIM][i % DIM] = V[head + start * DIM + i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        for (int j = 0; j < TILE && start + j <= row; j++) {
            float s = 0.0f;
            for (int d = 0; d < DIM; d++)
                s += q[d] * k_tile[j][d];
            float new_top = fmax(top, s);
            float fade = exp(top - new_top);
            float p = exp(s - new_top);
            sum = sum * fade + p;
            for (int d = 0; d < DIM; d++)
                acc[d] = acc[d] * fade + p * v_tile[j][d];
            top = new_top;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    for (int d = 0; d < DIM; d++)
        O[head + row * DIM + d] = acc[d] / sum;
}
