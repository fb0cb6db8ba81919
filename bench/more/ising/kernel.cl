static uint philox(uint2 counter, uint key)
{
    for (int round = 0; round < 10; round++) {
        counter = (uint2)(mul_hi(0xD256D193u, counter.x) ^ key ^ counter.y, 0xD256D193u * counter.x);
        key += 0x9E3779B9u;
    }
    return counter.x;
}

// Each colour is stored apart, as [rows][columns] of 0 or 1.
__kernel void ising(__global char *black, __global const char *white, int rows, int columns,
                    float beta, uint sweep)
{
    const long id = get_global_id(0);
    if (id >= (long)rows * columns)
        return;
    const int i = id / columns, j = id % columns;
    const int above = i > 0 ? i - 1 : rows - 1, below = (i + 1) % rows;
    const int side = i & 1 ? (j + 1) % columns : (j + columns - 1) % columns;

    int field = 2 * (white[above * columns + j] + white[below * columns + j] +
                     white[i * columns + j] + white[i * columns + side]) - 4;
    int spin = 2 * black[id] - 1;
    float chance = (philox((uint2)(id, sweep), 2024) >> 8) * 0x1p-24f;
    if (chance < exp(-2.0f * beta * field * spin))
        black[id] ^= 1;
}
