// Arrays by vertex are [vertices][sources], so that neighbouring work-items share a row of the graph.
// The searches have given each vertex its depth and its number of shortest paths.
// Only one level is written and only the next is read, so the update can be in place.
__kernel void betweenness(__global const int *row_start, __global const int *target, __global const uchar *depth,
                          __global const float *paths, __global float *dependency,
                          int vertices, int sources, int level)
{
    const int s = get_global_id(0), v = get_global_id(1);
    if (s >= sources || v >= vertices)
        return;
    const int self = v * sources + s;
    if (depth[self] != level)
        return;

    float sum = 0.0f;
    for (int e = row_start[v]; e < row_start[v + 1]; e++) {
        const int next = target[e] * sources + s;
        if (depth[next] == level + 1)
            sum += (1.0f + dependency[next]) / paths[next];
    }
    dependency[self] = paths[self] * sum;
}
