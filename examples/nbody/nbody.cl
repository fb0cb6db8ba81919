// A body is its position in xyz and its mass in w. G is 1.

// kick changes each velocity by the pull of all bodies over the time dt.
kernel void kick(global const float4 *bodies, global float4 *velocities, int n, float dt)
{
    size_t i = get_global_id(0);
    float3 here = bodies[i].xyz, pull = 0;
    for (int j = 0; j < n; j++) {
        float3 d = bodies[j].xyz - here;
        float inverse = rsqrt(dot(d, d) + SOFTENING);
        pull += d * (bodies[j].w * inverse * inverse * inverse);
    }
    velocities[i].xyz += pull * dt;
}

kernel void drift(global float4 *bodies, global const float4 *velocities, float dt)
{
    size_t i = get_global_id(0);
    bodies[i].xyz += velocities[i].xyz * dt;
}
