#define LEVELS 3
#define POINTS 4

// The map is zero outside its edges.
static float sample_map(__global const float *map, int width, int height, int stride, float x, float y)
{
    const int x0 = (int)floor(x), y0 = (int)floor(y);
    const float fx = x - x0, fy = y - y0;
    float sum = 0.0f;
    if (y0 >= 0 && x0 >= 0)
        sum += (1.0f - fy) * (1.0f - fx) * map[(y0 * width + x0) * stride];
    if (y0 >= 0 && x0 + 1 < width)
        sum += (1.0f - fy) * fx * map[(y0 * width + x0 + 1) * stride];
    if (y0 + 1 < height && x0 >= 0)
        sum += fy * (1.0f - fx) * map[((y0 + 1) * width + x0) * stride];
    if (y0 + 1 < height && x0 + 1 < width)
        sum += fy * fx * map[((y0 + 1) * width + x0 + 1) * stride];
    return sum;
}

// values is a pyramid of maps, each [height][width][heads][channels] and half as wide as the last.
// offsets and logits are [queries][heads][LEVELS][POINTS]. A work-item computes one output.
__kernel void deformable_attention(__global const float *values, __global const float2 *reference,
                                   __global const float2 *offsets, __global const float *logits,
                                   __global float *out, int queries, int heads, int channels,
                                   int width, int height)
{
    const int id = get_global_id(0), stride = heads * channels;
    if (id >= queries * stride)
        return;
    const float2 centre = reference[id / stride];
    const int base = id / channels * LEVELS * POINTS;
    values += id % stride;

    float top = logits[base];
    for (int i = 1; i < LEVELS * POINTS; i++)
        top = fmax(top, logits[base + i]);

    float sum = 0.0f, total = 0.0f;
    for (int level = 0; level < LEVELS; level++) {
        for (int point = 0; point < POINTS; point++) {
            int i = base + level * POINTS + point;
            float weight = exp(logits[i] - top);
            float2 at = centre * (float2)(width, height) + offsets[i] - 0.5f;
            if (at.x > -1.0f && at.y > -1.0f && at.x < width && at.y < height)
                sum += weight * sample_map(values, width, height, stride, at.x, at.y);
            total += weight;
        }
        values += width * height * stride;
        width = (width + 1) / 2;
        height = (height + 1) / 2;
    }
    out[id] = sum / total;
}
