typedef struct {
    float l, a, b;
    float dx, dy; // from the middle of its grid cell, in cells
} Centre;

// Centres start on a grid and move little, so a pixel tries only those of the nine cells around it.
__kernel void superpixels(__global const float *lab, __global const Centre *centres, __global int *labels,
                          uint width, uint height, int cell, float compactness)
{
    const size_t x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    const int columns = (width + cell - 1) / cell, rows = (height + cell - 1) / cell;
    const int home_x = x / cell, home_y = y / cell;
    const float3 colour = vload3(y * width + x, lab);
    const float2 place = (float2)((float)x, (float)y) / (float)cell;

    float best = INFINITY;
    int label = -1;
    for (int j = home_y - 1; j <= home_y + 1; j++) {
        for (int i = home_x - 1; i <= home_x + 1; i++) {
            if (i < 0 || j < 0 || i >= columns || j >= rows)
                continue;
            const Centre c = centres[j * columns + i];
            const float3 shade = colour - (float3)(c.l, c.a, c.b);
            const float2 offset = place - (float2)(i + 0.5f + c.dx, j + 0.5f + c.dy);
            const float cost = dot(shade, shade) + compactness * compactness * dot(offset, offset);
            if (cost < best) {
                best = cost;
                label = j * columns + i;
            }
        }
    }
    labels[y * width + x] = label;
}
