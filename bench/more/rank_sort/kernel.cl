// A group per row. The place of a key is the number of keys that go before it; ties
// keep their order, so every place is written exactly once.
__kernel void rank_sort(__global const int *keys, __global int *sorted, __global ushort *order,
                        __local int *row, uint length)
{
    const size_t t = get_local_id(0), width = get_local_size(0);
    const size_t base = get_group_id(0) * length;

    for (size_t i = t; i < length; i += width)
        row[i] = keys[base + i];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint i = t; i < length; i += width) {
        const int key = row[i];
        uint rank = 0;
        for (uint j = 0; j < length; j++)
            rank += row[j] < key || (row[j] == key && j < i);
        sorted[base + rank] = key;
        order[base + rank] = i;
    }
}
