// The inputs hold a 32-bit census signature per pixel. Pixels with no clear match get -1.
__kernel void census_stereo(__global const uint *left, __global const uint *right, __global short *disparity,
                            int width, int height, int num_disparities, int uniqueness)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) {
        disparity[y * width + x] = -1;
        return;
    }

    int best = INT_MAX, second = INT_MAX, best_d = 0;
    int last = 0, cost_below = 0, cost_above = 0;
    const int limit = min(num_disparities, x);
    for (int d = 0; d < limit; d++) {
        int cost = 0;
        for (int j = -1; j <= 1; j++)
            for (int i = -1; i <= 1; i++)
                cost += popcount(left[(y + j) * width + x + i] ^ right[(y + j) * width + x + i - d]);
        if (cost < best) {
            second = best;
            best = cost;
            best_d = d;
            cost_below = last;
        } else {
            second = min(second, cost);
            if (d == best_d + 1)
                cost_above = cost;
        }
        last = cost;
    }

    // The result is in sixteenths of a pixel, from a parabola through three costs.
    int result = 16 * best_d;
    if (best_d > 0 && best_d < limit - 1)
        result += 8 * (cost_below - cost_above) / max(cost_below + cost_above - 2 * best, 1);
    disparity[y * width + x] = second - best > best * uniqueness / 100 ? result : -1;
}
