#define BINS 256

// A group of 16x16 makes the tone curve of one tile, with a work-item per bin. Tiles at the edges are smaller.
__kernel void clahe(__global const uchar *image, __global uchar *curves,
                    int width, int height, int tile, int clip_percent)
{
    __local int histogram[BINS];
    __local int excess;
    const int tx = get_local_id(0), ty = get_local_id(1);
    const int bin = ty * get_local_size(0) + tx;
    const int x0 = get_group_id(0) * tile, y0 = get_group_id(1) * tile;
    const int x1 = min(x0 + tile, width), y1 = min(y0 + tile, height);
    const int area = (x1 - x0) * (y1 - y0);

    histogram[bin] = 0;
    if (bin == 0)
        excess = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int y = y0 + ty; y < y1; y += get_local_size(1))
        for (int x = x0 + tx; x < x1; x += get_local_size(0))
            atomic_inc(&histogram[image[y * width + x]]);
    barrier(CLK_LOCAL_MEM_FENCE);

    // Clipping bounds the slope of the curve, so noise in flat areas is not amplified.
    const int limit = max(area * clip_percent / (100 * BINS), 1);
    int count = histogram[bin];
    if (count > limit) {
        atomic_add(&excess, count - limit);
        count = limit;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // Spread what was cut evenly, with none lost to rounding.
    count += excess * (bin + 1) / BINS - excess * bin / BINS;
    histogram[bin] = count;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int step = 1; step < BINS; step *= 2) {
        if (bin >= step)
            count += histogram[bin - step];
        barrier(CLK_LOCAL_MEM_FENCE);
        histogram[bin] = count;
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    const int index = get_group_id(1) * get_num_groups(0) + get_group_id(0);
    curves[index * BINS + bin] = (count * 255 + area / 2) / area;
}
