#define TILE 16
#define RADIUS 3
#define SPAN (TILE + 2 * RADIUS)

static float pixel(__global const uchar *image, int x, int y, int width, int height)
{
    return image[clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)] * (1.0f / 255.0f);
}

__kernel void optical_flow(__global const uchar *before, __global const uchar *after, __global float2 *flow,
                           int width, int height, float min_eigenvalue)
{
    __local float dx[SPAN][SPAN], dy[SPAN][SPAN], dt[SPAN][SPAN];
    const int tx = get_local_id(0), ty = get_local_id(1);
    const int left = get_group_id(0) * TILE - RADIUS, top = get_group_id(1) * TILE - RADIUS;

    for (int j = ty; j < SPAN; j += TILE) {
        for (int i = tx; i < SPAN; i += TILE) {
            int x = left + i, y = top + j;
            dx[j][i] = 0.5f * (pixel(before, x + 1, y, width, height) - pixel(before, x - 1, y, width, height));
            dy[j][i] = 0.5f * (pixel(before, x, y + 1, width, height) - pixel(before, x, y - 1, width, height));
            dt[j][i] = pixel(after, x, y, width, height) - pixel(before, x, y, width, height);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    float xx = 0.0f, xy = 0.0f, yy = 0.0f, xt = 0.0f, yt = 0.0f;
    for (int j = 0; j <= 2 * RADIUS; j++) {
        for (int i = 0; i <= 2 * RADIUS; i++) {
            float gx = dx[ty + j][tx + i], gy = dy[ty + j][tx + i], gt = dt[ty + j][tx + i];
            xx += gx * gx;
            xy += gx * gy;
            yy += gy * gy;
            xt += gx * gt;
            yt += gy * gt;
        }
    }

    // Motion cannot be recovered from a flat window or a single straight edge.
    float smaller = 0.5f * (xx + yy - sqrt((xx - yy) * (xx - yy) + 4.0f * xy * xy));
    float2 motion = 0.0f;
    if (smaller > min_eigenvalue)
        motion = (float2)(xy * yt - yy * xt, xy * xt - xx * yt) / (xx * yy - xy * xy);
    flow[y * width + x] = motion;
}
