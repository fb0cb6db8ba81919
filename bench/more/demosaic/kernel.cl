// Mirroring about the edge pixel keeps the colour of a site.
int mirror(int i, int n)
{
    return i < 0 ? -i : i >= n ? 2 * n - 2 - i : i;
}

#define AT(dx, dy) raw[mirror(y + (dy), height) * width + mirror(x + (dx), width)]

// Even rows of the mosaic are red and green, odd rows green and blue.
__kernel void demosaic(__global const uchar *raw, __global uchar *rgb, int width, int height)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    const int centre = AT(0, 0);
    const int near_x = AT(-1, 0) + AT(1, 0), far_x = AT(-2, 0) + AT(2, 0);
    const int near_y = AT(0, -1) + AT(0, 1), far_y = AT(0, -2) + AT(0, 2);
    const int corners = AT(-1, -1) + AT(1, -1) + AT(-1, 1) + AT(1, 1);

    // All weights are in sixteenths.
    int3 colour;
    if ((x ^ y) & 1) {
        int in_row = 10 * centre + 8 * near_x - 2 * (far_x + corners) + far_y;
        int in_column = 10 * centre + 8 * near_y - 2 * (far_y + corners) + far_x;
        colour = (int3)(in_row, 16 * centre, in_column);
    } else {
        int green = 8 * centre + 4 * (near_x + near_y) - 2 * (far_x + far_y);
        int opposite = 12 * centre + 4 * corners - 3 * (far_x + far_y);
        colour = (int3)(16 * centre, green, opposite);
    }
    if (y & 1)
        colour = colour.zyx;
    vstore3(convert_uchar3_sat((colour + 8) >> 4), y * width + x, rgb);
}
