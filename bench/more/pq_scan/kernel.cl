#define PARTS 16
#define CENTROIDS 256

// A vector is PARTS pieces of four floats, each stored as the number of a centroid.
// A group takes one query and one chunk of the vectors.
__kernel void pq_scan(__global const float4 *queries, __global const float4 *centroids,
                      __global const uint *codes, __global float *distances,
                      int vectors, int chunk)
{
    __local float table[PARTS * CENTROIDS];
    const int t = get_local_id(0), threads = get_local_size(0), query = get_global_id(1);

    // With these at hand, a distance costs one look-up per part.
    for (int i = t; i < PARTS * CENTROIDS; i += threads) {
        float4 d = queries[query * PARTS + i / CENTROIDS] - centroids[i];
        table[i] = dot(d, d);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const int begin = get_group_id(0) * chunk, end = min(begin + chunk, vectors);
    for (int v = begin + t; v < end; v += threads) {
        float sum = 0.0f;
        for (int word = 0; word < PARTS / 4; word++) {
            uint packed = codes[v * (PARTS / 4) + word];
            for (int part = 4 * word; part < 4 * word + 4; part++) {
                sum += table[part * CENTROIDS + (packed & 0xFF)];
                packed >>= 8;
            }
        }
        distances[(size_t)query * vectors + v] = sum;
    }
}
