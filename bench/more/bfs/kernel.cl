// level[v] <= depth marks a vertex as visited, and level[v] == depth as part of the frontier.
// parent[u] becomes the lowest frontier vertex with an edge to u.
__kernel void bfs(__global const int *first_edge, __global const int *edges, __global const int *level,
                  __global int *parent, int num_vertices, int depth)
{
    int v = get_global_id(0);
    if (v >= num_vertices || level[v] != depth)
        return;

    int end = first_edge[v + 1];
    for (int e = first_edge[v]; e < end; e++) {
        int u = edges[e];
        if (level[u] > depth)
            atomic_min(&parent[u], v);
    }
}
