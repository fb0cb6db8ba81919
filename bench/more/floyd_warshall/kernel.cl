// Weights are not negative, so step k never changes row k or column k.
__kernel void floyd_warshall(__global uint *dist, __global uint *via, uint n, uint k)
{
    size_t x = get_global_id(0);
    size_t y = get_global_id(1);
    uint direct = dist[y * n + x];
    uint detour = dist[y * n + k] + dist[k * n + x];
    if (detour < direct) {
        dist[y * n + x] = detour;
        via[y * n + x] = k;
    }
}
