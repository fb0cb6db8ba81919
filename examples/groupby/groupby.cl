// SELECT key, COUNT(*), SUM(value) GROUP BY key, for keys below num_keys.
//
// Each work-group adds its share of the rows into a table in local memory, where
// atomics are cheap, and then merges that into the result.
kernel void groupby(global const uint *keys, global const int *values, uint num_rows,
                    global uint *counts, global int *sums, uint num_keys,
                    local uint *group_counts, local int *group_sums)
{
    for (uint k = get_local_id(0); k < num_keys; k += get_local_size(0)) {
        group_counts[k] = 0;
        group_sums[k] = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (size_t row = get_global_id(0); row < num_rows; row += get_global_size(0)) {
        atomic_inc(&group_counts[keys[row]]);
        atomic_add(&group_sums[keys[row]], values[row]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (uint k = get_local_id(0); k < num_keys; k += get_local_size(0)) {
        atomic_add(&counts[k], group_counts[k]);
        atomic_add(&sums[k], group_sums[k]);
    }
}
