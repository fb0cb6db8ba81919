#define TILE_X 32
#define TILE_Y 8
#define GRAVITY 9.81f

// A state is (depth, momentum along the flux, momentum across it).
static float3 flux(float3 q)
{
    float u = q.y / q.x;
    return (float3)(q.y, q.y * u + 0.5f * GRAVITY * q.x * q.x, q.z * u);
}

static float wave_speed(float3 q)
{
    return fabs(q.y / q.x) + sqrt(GRAVITY * q.x);
}

static float3 rusanov(float3 left, float3 right)
{
    float speed = fmax(wave_speed(left), wave_speed(right));
    return 0.5f * (flux(left) + flux(right) - speed * (right - left));
}

// Cells are packed (h, hu, hv). Edges repeat the nearest cell, which lets waves out.
__kernel void shallow_water(__global const float *now, __global float *next, int nx, int ny,
                            float dt_over_dx)
{
    __local float3 tile[TILE_Y + 2][TILE_X + 2];
    const int tx = get_local_id(0), ty = get_local_id(1);
    const int x0 = get_group_id(0) * TILE_X, y0 = get_group_id(1) * TILE_Y;

    for (int j = ty; j < TILE_Y + 2; j += TILE_Y) {
        for (int i = tx; i < TILE_X + 2; i += TILE_X) {
            int x = clamp(x0 + i - 1, 0, nx - 1), y = clamp(y0 + j - 1, 0, ny - 1);
            tile[j][i] = vload3(y * nx + x, now);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const int x = x0 + tx, y = y0 + ty;
    if (x >= nx || y >= ny)
        return;
    float3 q = tile[ty + 1][tx + 1];
    float3 west = tile[ty + 1][tx], east = tile[ty + 1][tx + 2];
    float3 south = tile[ty][tx + 1], north = tile[ty + 2][tx + 1];
    float3 along_x = rusanov(q, east) - rusanov(west, q);
    // Swapping the momenta lets the same solver work along y.
    float3 along_y = rusanov(q.xzy, north.xzy) - rusanov(south.xzy, q.xzy);
    vstore3(q - dt_over_dx * (along_x + along_y.xzy), y * nx + x, next);
}
