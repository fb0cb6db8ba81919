// Rounds of shuffles from lanes that the data picks, and of broadcasts.
__attribute__((intel_reqd_sub_group_size(16)))
kernel void shuffles(global const uint *restrict in, global uint *restrict out, int rounds) {
    uint x = in[get_global_id(0)];
    for (int i = 0; i < rounds; i++) {
        x = x * 5 + intel_sub_group_shuffle(x, x >> 28);
        x ^= sub_group_broadcast(x, i & 15) >> 7;
    }
    out[get_global_id(0)] = x;
}
