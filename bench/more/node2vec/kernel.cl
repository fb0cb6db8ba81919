static uint next_random(ulong *state)
{
    ulong old = *state;
    *state = old * 6364136223846793005UL + 1442695040888963407UL;
    uint bits = (uint)(((old >> 18) ^ old) >> 27);
    return rotate(bits, 32 - (uint)(old >> 59));
}

static bool has_edge(__global const uint *first_edge, __global const uint *edges, uint from, uint to)
{
    for (uint e = first_edge[from]; e < first_edge[from + 1]; e++)
        if (edges[e] == to)
            return true;
    return false;
}

// Every vertex has an edge. The weights are out of 256, and walks is [length][num_walks].
__kernel void node2vec(__global const uint *first_edge, __global const uint *edges, __global uint *walks,
                       uint num_vertices, uint num_walks, uint length,
                       uint back_weight, uint near_weight, uint far_weight)
{
    size_t walk = get_global_id(0);
    if (walk >= num_walks)
        return;

    ulong state = (walk + 1) * 0x9E3779B97F4A7C15UL;
    uint current = walk % num_vertices, previous = current;
    walks[walk] = current;
    for (size_t step = 1; step < length; step++) {
        uint begin = first_edge[current], degree = first_edge[current + 1] - begin;
        uint candidate, weight;
        // Rejection sampling needs no table of probabilities per pair of edges.
        do {
            candidate = edges[begin + mul_hi(next_random(&state), degree)];
            if (candidate == previous)
                weight = back_weight;
            else if (has_edge(first_edge, edges, previous, candidate))
                weight = near_weight;
            else
                weight = far_weight;
        } while (next_random(&state) >> 24 >= weight);
        previous = current;
        current = candidate;
        walks[step * num_walks + walk] = current;
    }
}
