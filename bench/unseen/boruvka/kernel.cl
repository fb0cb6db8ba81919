#define NONE 0xFFFFFFFFu

// A parent always has a smaller number than its child, so the walk ends.
static uint find_root(__global const uint *parent, uint v)
{
    for (uint up = parent[v]; up < v; up = parent[v])
        v = up;
    return v;
}

// A key is the weight above the far root, so one atomic minimum picks the edge and breaks ties.
// Weights are below 2^(32 - vertex_bits), and cheapest starts as NONE.
__kernel void boruvka(__global const uint *row_start, __global const uint *target, __global const uchar *weight,
                      __global const uint *parent, __global uint *cheapest, uint vertices, uint vertex_bits)
{
    const size_t v = get_global_id(0);
    if (v >= vertices)
        return;

    const uint root = find_root(parent, v);
    const uint end = row_start[v + 1];
    uint best = NONE;
    for (uint e = row_start[v]; e < end; e++) {
        uint other = find_root(parent, target[e]);
        if (other != root)
            best = min(best, (uint)weight[e] << vertex_bits | other);
    }
    if (best != NONE)
        atomic_min(&cheapest[root], best);
}
