#define GROUP 64
#define PER_ITEM 16
#define BUCKETS 32

// Bucket b holds the keys from splitters[b] up; the first splitter is not used.
static int bucket_of(__local const uint *splitters, uint key)
{
    int b = 0;
    for (int step = BUCKETS / 2; step > 0; step >>= 1)
        if (key >= splitters[b + step])
            b += step;
    return b;
}

// Each work-item has its own column of counters, which keeps the order stable without atomics.
__kernel void sample_sort(__global const uint *keys, __global const uint *splitters, __global uint *out,
                          __global uint *bucket_size, uint n)
{
    __local uint split[BUCKETS], total[BUCKETS];
    __local ushort count[BUCKETS][GROUP];
    const size_t t = get_local_id(0), tile = get_group_id(0) * GROUP * PER_ITEM;
    const size_t first = tile + t * PER_ITEM;

    if (t < BUCKETS)
        split[t] = splitters[t];
    for (int b = 0; b < BUCKETS; b++)
        count[b][t] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    uchar bucket[PER_ITEM];
    for (int i = 0; i < PER_ITEM && first + i < n; i++) {
        bucket[i] = bucket_of(split, keys[first + i]);
        count[bucket[i]][t]++;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (t < BUCKETS) {
        uint sum = 0;
        for (int i = 0; i < GROUP; i++) {
            uint c = count[t][i];
            count[t][i] = sum;
            sum += c;
        }
        total[t] = sum;
        bucket_size[t * get_num_groups(0) + get_group_id(0)] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    uint start = 0;
    for (int b = 0; b < BUCKETS; b++) {
        count[b][t] += start;
        start += total[b];
    }
    for (int i = 0; i < PER_ITEM && first + i < n; i++)
        out[tile + count[bucket[i]][t]++] = keys[first + i];
}
