typedef struct {
    float3 c[3];
} Matrix; // by columns

static float3 apply(const Matrix *m, float3 v)
{
    return m->c[0] * v.x + m->c[1] * v.y + m->c[2] * v.z;
}

// Polar decomposition by Newton's method. Balancing the norms of m and its inverse speeds it up.
static Matrix rotation_of(Matrix m, int iterations)
{
    for (int k = 0; k < iterations; k++) {
        float3 cofactor[3];
        float norm = 0.0f, cofactor_norm = 0.0f;
        for (int i = 0; i < 3; i++) {
            cofactor[i] = cross(m.c[(i + 1) % 3], m.c[(i + 2) % 3]);
            norm += dot(m.c[i], m.c[i]);
            cofactor_norm += dot(cofactor[i], cofactor[i]);
        }
        const float det = dot(m.c[0], cofactor[0]);
        if (fabs(det) < 1e-6f)
            break;
        const float gamma = sqrt(sqrt(cofactor_norm / norm) / fabs(det));
        for (int i = 0; i < 3; i++)
            m.c[i] = 0.5f * gamma * m.c[i] + 0.5f / (gamma * det) * cofactor[i];
    }
    return m;
}

// gradients is [3][elements]: those of the shape functions of corners 1 to 3, with the volume at rest
// in w of the first. Forces go out by corner for a later pass to gather, which avoids atomics on floats.
__kernel void elastic_forces(__global const float4 *displacement, __global const int4 *corners,
                             __global const float4 *gradients, __global float4 *forces, __global float *energy,
                             uint elements, float mu, float lambda, int iterations)
{
    const size_t e = get_global_id(0);
    if (e >= elements)
        return;

    const int4 n = corners[e];
    const float3 origin = displacement[n.x].xyz;
    const float3 edge[3] = {displacement[n.y].xyz - origin, displacement[n.z].xyz - origin,
                            displacement[n.w].xyz - origin};
    const float volume = gradients[e].w;

    Matrix f = {{(float3)(1, 0, 0), (float3)(0, 1, 0), (float3)(0, 0, 1)}};
    float3 g[3];
    for (int i = 0; i < 3; i++) {
        g[i] = gradients[i * elements + e].xyz;
        f.c[0] += edge[i] * g[i].x;
        f.c[1] += edge[i] * g[i].y;
        f.c[2] += edge[i] * g[i].z;
    }

    // Measuring strain after the rotation is taken out keeps a rigid turn free of force.
    const Matrix r = rotation_of(f, iterations);
    const float swell = dot(r.c[0], f.c[0]) + dot(r.c[1], f.c[1]) + dot(r.c[2], f.c[2]) - 3.0f;
    Matrix stress;
    float stretch = 0.0f;
    for (int i = 0; i < 3; i++) {
        const float3 strain = f.c[i] - r.c[i];
        stress.c[i] = 2.0f * mu * strain + lambda * swell * r.c[i];
        stretch += dot(strain, strain);
    }
    energy[e] = volume * (mu * stretch + 0.5f * lambda * swell * swell);

    float3 sum = 0.0f;
    for (int i = 0; i < 3; i++) {
        const float3 force = -volume * apply(&stress, g[i]);
        forces[4 * e + i + 1] = (float4)(force, 0.0f);
        sum += force;
    }
    forces[4 * e] = (float4)(-sum, 0.0f);
}
