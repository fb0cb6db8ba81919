static float3 colour_at(__global const uchar4 *image, int x, int y, int width, int height)
{
    return convert_float3(image[clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)].xyz);
}

__kernel void bilateral(__global const uchar4 *in, __global uchar4 *out, int width, int height,
                        int radius, float sigma_space, float sigma_colour)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    const float space_scale = -0.5f / (sigma_space * sigma_space);
    const float colour_scale = -0.5f / (sigma_colour * sigma_colour);
    const float3 centre = colour_at(in, x, y, width, height);

    float3 sum = 0.0f;
    float total = 0.0f;
    for (int dy = -radius; dy <= radius; dy++) {
        for (int dx = -radius; dx <= radius; dx++) {
            int distance2 = dx * dx + dy * dy;
            if (distance2 > radius * radius)
                continue;
            float3 colour = colour_at(in, x + dx, y + dy, width, height);
            float3 change = colour - centre;
            float weight = exp(distance2 * space_scale + dot(change, change) * colour_scale);
            sum += weight * colour;
            total += weight;
        }
    }
    // Alpha is not filtered.
    out[y * width + x] = (uchar4)(convert_uchar3_sat_rte(sum / total), in[y * width + x].w);
}
