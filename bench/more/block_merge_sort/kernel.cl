#define TILE 256

// How many keys of a sorted run go before key. The width is a power of two.
uint rank_in(__local const uint *run, uint width, uint key, bool after_equals)
{
    uint rank = 0;
    for (uint step = width / 2; step > 0; step >>= 1) {
        uint other = run[rank + step - 1];
        if (other < key || (after_equals && other == key))
            rank += step;
    }
    return rank + (run[rank] < key || (after_equals && run[rank] == key));
}

__kernel void block_merge_sort(__global const uint *in, __global uint *sorted,
                               __global uint *origin, uint n)
{
    __local uint keys[2][TILE];
    __local ushort places[2][TILE];
    const size_t base = get_group_id(0) * TILE;
    const size_t t = get_local_id(0), threads = get_local_size(0);

    // The sort is stable, so the padding stays behind every real key.
    for (size_t i = t; i < TILE; i += threads) {
        keys[0][i] = base + i < n ? in[base + i] : UINT_MAX;
        places[0][i] = i;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    uint from = 0;
    for (uint width = 1; width < TILE; width *= 2, from ^= 1) {
        for (uint i = t; i < TILE; i += threads) {
            uint key = keys[from][i];
            uint sibling = (i ^ width) & ~(width - 1);
            uint to = (i & ~width) + rank_in(keys[from] + sibling, width, key, sibling < i);
            keys[from ^ 1][to] = key;
            places[from ^ 1][to] = places[from][i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    for (size_t i = t; i < TILE && base + i < n; i += threads) {
        sorted[base + i] = keys[from][i];
        origin[base + i] = base + places[from][i];
    }
}
