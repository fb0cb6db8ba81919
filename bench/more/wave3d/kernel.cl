#define R 4

__kernel void wave3d(__global float *next, __global const float *now, __global const float *velocity,
                     __constant float *weight, int nx, int ny, int nz)
{
    int x = get_global_id(0) + R, y = get_global_id(1) + R;
    if (x >= nx - R || y >= ny - R)
        return;
    int plane = nx * ny, at = y * nx + x;

    float window[2 * R + 1];
    for (int i = 1; i <= 2 * R; i++, at += plane)
        window[i] = now[at];
    at -= R * plane;

    for (int z = R; z < nz - R; z++, at += plane) {
        for (int i = 0; i < 2 * R; i++)
            window[i] = window[i + 1];
        window[2 * R] = now[at + R * plane];

        float laplacian = weight[0] * window[R];
        for (int r = 1; r <= R; r++)
            laplacian += weight[r] * (now[at - r] + now[at + r] + now[at - r * nx] + now[at + r * nx] +
                                      window[R - r] + window[R + r]);
        next[at] = 2.0f * window[R] - next[at] + velocity[at] * laplacian;
    }
}
