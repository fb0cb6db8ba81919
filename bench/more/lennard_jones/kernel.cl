// neighbours[k * n + i] is how far along the array particle i's kth neighbour lies.
__kernel void lennard_jones(__global const float4 *position, __global const ushort *neighbours,
                            __global float4 *force, int n, int count, float cutoff2, float soft2)
{
    uint i = get_global_id(0);
    if (i >= n)
        return;

    float3 p = position[i].xyz;
    float3 sum = 0.0f;
    for (int k = 0; k < count; k++) {
        int j = i + neighbours[k * n + i];
        if (j >= n)
            j -= n;
        float3 d = p - position[j].xyz;
        float r2 = dot(d, d);
        if (r2 < cutoff2) {
            float inv2 = 1.0f / (r2 + soft2);
            float inv6 = inv2 * inv2 * inv2;
            sum += d * (inv2 * inv6 * (48.0f * inv6 - 24.0f));
        }
    }
    force[i] = (float4)(sum, 0.0f);
}
