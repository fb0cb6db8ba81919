float4 texel(__global const uchar4 *image, int2 at, int2 size)
{
    if (any(at < 0) || any(at >= size))
        return (float4)(0.0f);
    return convert_float4(image[at.y * size.x + at.x]);
}

__kernel void rotate_image(__global const uchar4 *src, __global uchar4 *dst, int width, int height,
                           float cos_a, float sin_a)
{
    int2 id = (int2)(get_global_id(0), get_global_id(1));
    int2 size = (int2)(width, height);
    if (id.x >= width || id.y >= height)
        return;

    float2 centre = 0.5f * convert_float2(size);
    float2 d = convert_float2(id) - centre;
    float2 p = centre + (float2)(d.x * cos_a - d.y * sin_a, d.x * sin_a + d.y * cos_a);
    float2 corner = floor(p);
    float2 w = p - corner;
    int2 at = convert_int2(corner);

    float4 top = mix(texel(src, at, size), texel(src, at + (int2)(1, 0), size), w.x);
    float4 bottom = mix(texel(src, at + (int2)(0, 1), size), texel(src, at + (int2)(1, 1), size), w.x);
    dst[id.y * width + id.x] = convert_uchar4_sat_rte(mix(top, bottom, w.y));
}
