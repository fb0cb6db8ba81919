__constant int cx[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
__constant int cy[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
__constant int opposite[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
__constant float weight[9] = {4.0f / 9, 1.0f / 9, 1.0f / 9, 1.0f / 9, 1.0f / 9,
                              1.0f / 36, 1.0f / 36, 1.0f / 36, 1.0f / 36};

// A cell whose material is 0 is solid.
__kernel void lbm(__global const float *restrict src, __global float *restrict dst,
                  __global const uchar *restrict material, int nx, int ny, float omega)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int cell = y * nx + x;
    int cells = nx * ny;

    float f[9];
    float rho = 0.0f, ux = 0.0f, uy = 0.0f;
    for (int q = 0; q < 9; q++) {
        int from_x = (x - cx[q] + nx) % nx;
        int from_y = (y - cy[q] + ny) % ny;
        f[q] = src[q * cells + from_y * nx + from_x];
        rho += f[q];
        ux += cx[q] * f[q];
        uy += cy[q] * f[q];
    }

    if (material[cell] == 0) {
        for (int q = 0; q < 9; q++)
            dst[q * cells + cell] = f[opposite[q]];
        return;
    }

    ux /= rho;
    uy /= rho;
    float usq = 1.5f * (ux * ux + uy * uy);
    for (int q = 0; q < 9; q++) {
        float cu = 3.0f * (cx[q] * ux + cy[q] * uy);
        float feq = weight[q] * rho * (1.0f + cu + 0.5f * cu * cu - usq);
        dst[q * cells + cell] = f[q] + omega * (feq - f[q]);
    }
}
