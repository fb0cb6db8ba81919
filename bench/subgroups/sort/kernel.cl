// Each sub-group sorts its 16 values with a bitonic network of shuffles.
__attribute__((intel_reqd_sub_group_size(16)))
kernel void sort(global const uint *restrict in, global uint *restrict out) {
    uint x = in[get_global_id(0)], lane = get_sub_group_local_id();
    for (uint run = 2; run <= 16; run *= 2)
        for (uint step = run / 2; step > 0; step /= 2) {
            uint other = intel_sub_group_shuffle_xor(x, step);
            x = ((lane & run) == 0) == ((lane & step) == 0) ? min(x, other) : max(x, other);
        }
    out[get_global_id(0)] = x;
}
