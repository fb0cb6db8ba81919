#define SORT(a, b) { uchar t = min(a, b); b = max(a, b); a = t; }

__kernel void median(__global const uchar *src, __global uchar *dst, int width, int height)
{
    const int x = get_global_id(0);
    const int y = get_global_id(1);

    uchar p[9];
    int n = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            p[n++] = src[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];

    SORT(p[1], p[2]); SORT(p[4], p[5]); SORT(p[7], p[8]);
    SORT(p[0], p[1]); SORT(p[3], p[4]); SORT(p[6], p[7]);
    SORT(p[1], p[2]); SORT(p[4], p[5]); SORT(p[7], p[8]);
    SORT(p[0], p[3]); SORT(p[5], p[8]); SORT(p[4], p[7]);
    SORT(p[3], p[6]); SORT(p[1], p[4]); SORT(p[2], p[5]);
    SORT(p[4], p[7]); SORT(p[4], p[2]); SORT(p[6], p[4]);
    SORT(p[4], p[2]);

    dst[y * width + x] = p[4];
}
