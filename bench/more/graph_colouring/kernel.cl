#define UNCOLOURED (-1)

// A bijection, so no two vertices tie.
static uint priority(uint vertex, uint seed)
{
    uint h = (vertex ^ seed) * 0x9E3779B1u;
    h ^= h >> 15;
    h *= 0x85EBCA77u;
    return h ^ (h >> 13);
}

// A vertex waits until it outranks all its uncoloured neighbours, then takes the lowest
// free colour. Degrees are below 64, so one word holds the colours in use.
__kernel void graph_colouring(__global const int *first_edge, __global const int *neighbour,
                              __global const int *colour, __global int *next_colour,
                              __global int *waiting, int vertices, uint seed)
{
    const int v = get_global_id(0);
    if (v >= vertices)
        return;
    next_colour[v] = colour[v];
    if (colour[v] != UNCOLOURED)
        return;

    const uint mine = priority(v, seed);
    ulong taken = 0;
    for (int e = first_edge[v]; e < first_edge[v + 1]; e++) {
        int u = neighbour[e], c = colour[u];
        if (c != UNCOLOURED) {
            taken |= 1UL << c;
        } else if (priority(u, seed) > mine) {
            atomic_inc(waiting);
            return;
        }
    }
    next_colour[v] = popcount(taken & ~(taken + 1));
}
