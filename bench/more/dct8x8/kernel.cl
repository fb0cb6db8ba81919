__kernel void dct8x8(__global const uchar *image, __global short *coefficients,
                     __constant float *quantum, int width)
{
    __local float basis[8][8], block[8][9], rows[8][9];
    const int u = get_local_id(0), v = get_local_id(1);
    const int at = get_global_id(1) * width + get_global_id(0);

    basis[v][u] = (v == 0 ? M_SQRT1_2_F : 1.0f) * 0.5f * cospi((2 * u + 1) * v / 16.0f);
    block[v][u] = image[at] - 128.0f;
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0.0f;
    for (int k = 0; k < 8; k++)
        sum += basis[u][k] * block[v][k];
    rows[v][u] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    sum = 0.0f;
    for (int k = 0; k < 8; k++)
        sum += basis[v][k] * rows[k][u];
    coefficients[at] = convert_short_sat_rte(sum / quantum[v * 8 + u]);
}
