// Each sub-group shifts a row to a maximum of 0 and scales it to a sum of -1: two reductions a row.
__attribute__((intel_reqd_sub_group_size(16)))
kernel void rownorm(global const float *restrict in, global float *restrict out, int width) {
    int first = (get_group_id(0) * get_num_sub_groups() + get_sub_group_id()) * width + get_sub_group_local_id();
    float most = -INFINITY, sum = 0;
    for (int i = 0; i < width; i += 16)
        most = fmax(most, in[first + i]);
    most = sub_group_reduce_max(most);
    for (int i = 0; i < width; i += 16)
        sum += most - in[first + i];
    float scale = 1 / sub_group_reduce_add(sum);
    for (int i = 0; i < width; i += 16)
        out[first + i] = (in[first + i] - most) * scale;
}
