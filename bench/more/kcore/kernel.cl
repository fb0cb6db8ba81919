#define LANES 16
#define VERTICES 8
#define BINS 64

// A vertex keeps the largest k such that k of its neighbours have an estimate of at least k.
// LANES work-items share a vertex so that its edges are read together. Estimates are below BINS.
__kernel void kcore(__global const int *first_edge, __global const int *edges, __global const int *core,
                    __global int *next_core, __global int *num_changed, int num_vertices)
{
    __local int counts[VERTICES][BINS];
    __local int changed;
    const int t = get_local_id(0), lane = t % LANES, slot = t / LANES;
    const int v = get_group_id(0) * VERTICES + slot;

    for (int k = lane; k < BINS; k += LANES)
        counts[slot][k] = 0;
    if (t == 0)
        changed = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    int estimate = 0;
    if (v < num_vertices) {
        estimate = core[v];
        int end = first_edge[v + 1];
        for (int e = first_edge[v] + lane; e < end; e += LANES)
            atomic_inc(&counts[slot][min(core[edges[e]], estimate)]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (v < num_vertices && lane == 0) {
        int k = estimate, support = counts[slot][k];
        while (support < k)
            support += counts[slot][--k];
        next_core[v] = k;
        if (k != estimate)
            atomic_inc(&changed);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (t == 0 && changed > 0)
        atomic_add(num_changed, changed);
}
