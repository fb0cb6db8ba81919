// Trilinear sample of a periodic field; the side of the grid is a power of two.
float3 field_at(__global const float4 *field, int side, float3 p)
{
    const float3 cell = floor(p), f = p - cell;
    const int3 lo = convert_int3(cell) & (side - 1), hi = (lo + 1) & (side - 1);
    __global const float4 *near = field + lo.z * side * side, *far = field + hi.z * side * side;
    const int below = lo.y * side, above = hi.y * side;

    float4 front = mix(mix(near[below + lo.x], near[below + hi.x], f.x),
                       mix(near[above + lo.x], near[above + hi.x], f.x), f.y);
    float4 back = mix(mix(far[below + lo.x], far[below + hi.x], f.x),
                      mix(far[above + lo.x], far[above + hi.x], f.x), f.y);
    return mix(front, back, f.z).xyz;
}

// Lengths are in cells and light has speed 1. A position's w is charge over mass.
__kernel void boris_push(__global float4 *position, __global float4 *momentum,
                         __global const float4 *electric, __global const float4 *magnetic,
                         int side, float dt, int steps, uint particles)
{
    const size_t i = get_global_id(0);
    if (i >= particles)
        return;

    float3 p = position[i].xyz, u = momentum[i].xyz;
    const float half_step = 0.5f * dt * position[i].w;
    for (int step = 0; step < steps; step++) {
        // Half a kick on each side of a pure rotation: the magnetic field does no work.
        float3 kick = half_step * field_at(electric, side, p);
        u += kick;
        float3 turn = half_step * rsqrt(1.0f + dot(u, u)) * field_at(magnetic, side, p);
        u += cross(u + cross(u, turn), turn) * (2.0f / (1.0f + dot(turn, turn)));
        u += kick;
        p += dt * rsqrt(1.0f + dot(u, u)) * u;
    }
    position[i].xyz = p;
    momentum[i].xyz = u;
}
