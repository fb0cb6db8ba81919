static float3 transform(__global const float4 *rows, float4 p)
{
    return (float3)(dot(rows[0], p), dot(rows[1], p), dot(rows[2], p));
}

// A bone is three rows of an affine matrix. Vertices are a position, then a normal.
__kernel void skinning(__global const float *rest, __global const uchar *joints, __global const float *weights,
                       __global const float4 *bones, __global float *posed)
{
    size_t v = get_global_id(0);
    float4 position = (float4)(vload3(2 * v, rest), 1.0f);
    float4 normal = (float4)(vload3(2 * v + 1, rest), 0.0f);
    float3 p = 0.0f, n = 0.0f;
    float total = 0.0f;
    for (int k = 0; k < 4; k++) {
        float w = weights[4 * v + k];
        if (k > 0 && w < 0.3f)
            continue;
        __global const float4 *bone = bones + 3 * joints[4 * v + k];
        p += w * transform(bone, position);
        n += w * transform(bone, normal);
        total += w;
    }
    vstore3(p / total, 2 * v, posed);
    vstore3(normalize(n), 2 * v + 1, posed);
}
