#define TILE 16

enum { NONE = 0, WEAK = 128, STRONG = 255 };

__kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))
void canny(__global const uchar *image, __global uchar *edges, int width, int height,
           int low, int high)
{
    __local uchar pixel[TILE + 4][TILE + 4];
    __local short2 gradient[TILE + 2][TILE + 2];
    __local int strength[TILE + 2][TILE + 2];
    const int tx = get_local_id(0), ty = get_local_id(1), t = ty * TILE + tx;
    const int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;

    for (int i = t; i < (TILE + 4) * (TILE + 4); i += TILE * TILE) {
        int r = i / (TILE + 4), c = i % (TILE + 4);
        int y = clamp(top + r - 2, 0, height - 1), x = clamp(left + c - 2, 0, width - 1);
        pixel[r][c] = image[y * width + x];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int i = t; i < (TILE + 2) * (TILE + 2); i += TILE * TILE) {
        int r = i / (TILE + 2), c = i % (TILE + 2);
        int falling = pixel[r + 2][c + 2] - pixel[r][c];
        int rising = pixel[r][c + 2] - pixel[r + 2][c];
        int gx = falling + rising + 2 * (pixel[r + 1][c + 2] - pixel[r + 1][c]);
        int gy = falling - rising + 2 * (pixel[r + 2][c + 1] - pixel[r][c + 1]);
        gradient[r][c] = (short2)((short)gx, (short)gy);
        strength[r][c] = gx * gx + gy * gy;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (left + tx >= width || top + ty >= height)
        return;
    const int r = ty + 1, c = tx + 1, here = strength[r][c];
    uchar kind = NONE;
    if (here > low * low) {
        // The nearest of four directions; 53/128 stands for tan 22.5 degrees.
        int2 g = convert_int2(gradient[r][c]);
        int ax = abs(g.x), ay = abs(g.y);
        int dx = 128 * ax < 53 * ay ? 0 : g.x < 0 ? -1 : 1;
        int dy = 128 * ay < 53 * ax ? 0 : g.y < 0 ? -1 : 1;
        if (here > strength[r - dy][c - dx] && here >= strength[r + dy][c + dx])
            kind = here > high * high ? STRONG : WEAK;
    }
    edges[(top + ty) * width + left + tx] = kind;
}
