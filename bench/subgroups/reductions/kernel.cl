// Rounds of integer reductions and scans, each fed by the last.
__attribute__((intel_reqd_sub_group_size(16)))
kernel void reductions(global const uint *restrict in, global uint *restrict out, int rounds) {
    uint x = in[get_global_id(0)];
    for (int i = 0; i < rounds; i++) {
        x ^= sub_group_reduce_add(x) >> 3;
        x += sub_group_scan_inclusive_add(x);
        x -= sub_group_reduce_min(x);
    }
    out[get_global_id(0)] = x;
}
