__kernel void jaccard(__global const ulong *adjacent, __global const int2 *edges,
                      __global float *similarity, int words, int edge_count)
{
    int e = get_global_id(0);
    if (e >= edge_count)
        return;
    __global const ulong *a = adjacent + (size_t)edges[e].x * words;
    __global const ulong *b = adjacent + (size_t)edges[e].y * words;
    int both = 0, either = 0;
    for (int w = 0; w < words; w++) {
        both += popcount(a[w] & b[w]);
        either += popcount(a[w] | b[w]);
    }
    similarity[e] = either ? (float)both / either : 0.0f;
}
