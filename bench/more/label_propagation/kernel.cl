#define MAX_LABELS 32

// Labels past the first MAX_LABELS distinct ones of a vertex get no vote.
__kernel void label_propagation(__global const int *first_edge, __global const int *neighbour,
                                __global const uchar *weight, __global const int *label,
                                __global int *next_label, int vertices)
{
    const int v = get_global_id(0);
    if (v >= vertices)
        return;

    int candidate[MAX_LABELS], votes[MAX_LABELS];
    int distinct = 0;
    for (int e = first_edge[v]; e < first_edge[v + 1]; e++) {
        int offered = label[neighbour[e]];
        int slot = 0;
        while (slot < distinct && candidate[slot] != offered)
            slot++;
        if (slot < distinct) {
            votes[slot] += weight[e];
        } else if (distinct < MAX_LABELS) {
            candidate[distinct] = offered;
            votes[distinct++] = weight[e];
        }
    }

    // Ties go to the smaller label, so that neighbours break them alike.
    int best = label[v], most = 0;
    for (int i = 0; i < distinct; i++) {
        if (votes[i] > most || (votes[i] == most && candidate[i] < best)) {
            best = candidate[i];
            most = votes[i];
        }
    }
    next_label[v] = best;
}
