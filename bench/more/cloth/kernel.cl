// Springs that resist stretching, shearing and bending, as steps in the grid.
__constant int2 springs[12] = {
    (int2)(1, 0), (int2)(-1, 0), (int2)(0, 1),  (int2)(0, -1),
    (int2)(1, 1), (int2)(-1, 1), (int2)(1, -1), (int2)(-1, -1),
    (int2)(2, 0), (int2)(-2, 0), (int2)(0, 2),  (int2)(0, -2),
};

// A group simulates one patch, a work-item per particle. The first row is pinned.
// Particles are stored as displacements from a flat grid, which lies above a floor.
__kernel void cloth(__global float4 *displacement, __global float4 *velocity, __local float4 *position,
                    int steps, float dt, float spacing, float stiffness, float drag, float floor_height)
{
    const int2 size = (int2)(get_local_size(0), get_local_size(1));
    const int2 cell = (int2)(get_local_id(0), get_local_id(1));
    const int t = cell.y * size.x + cell.x;
    const size_t id = get_group_id(0) * size.x * size.y + t;

    const float3 rest = (float3)(cell.x * spacing, 0.0f, cell.y * spacing);
    float3 p = rest + displacement[id].xyz, v = velocity[id].xyz;
    for (int step = 0; step < steps; step++) {
        position[t] = (float4)(p, 1.0f);
        barrier(CLK_LOCAL_MEM_FENCE);

        float3 force = (float3)(0.0f, -9.81f, 0.0f) - drag * v;
        for (int s = 0; s < 12; s++) {
            int2 other = cell + springs[s];
            if (any(other < 0) || any(other >= size))
                continue;
            float3 along = position[other.y * size.x + other.x].xyz - p;
            float now = length(along), natural = spacing * length(convert_float2(springs[s]));
            force += stiffness * (now - natural) / fmax(now, 1e-6f) * along;
        }
        if (p.y < floor_height)
            force.y += 4.0f * stiffness * (floor_height - p.y);
        if (cell.y > 0) {
            v += dt * force;
            p += dt * v;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    displacement[id] = (float4)(p - rest, 0.0f);
    velocity[id] = (float4)(v, 0.0f);
}
