// masks[c] has bit i set where letter i of the pattern is c.
__kernel void edit_search(__global const uchar *text, __global const uint *start, __global const ulong *masks,
                          __global int2 *found, int pattern_length, uint reads)
{
    __local ulong equal[32];
    for (size_t c = get_local_id(0); c < 32; c += get_local_size(0))
        equal[c] = masks[c];
    barrier(CLK_LOCAL_MEM_FENCE);

    size_t r = get_global_id(0);
    if (r >= reads)
        return;
    const ulong last = 1UL << (pattern_length - 1);
    ulong plus = ~0UL, minus = 0;
    int score = pattern_length;
    int2 best = (int2)(score, -1);
    for (uint i = start[r]; i < start[r + 1]; i++) {
        ulong eq = equal[text[i] - 'a'];
        ulong down = eq | minus;
        ulong across = (((eq & plus) + plus) ^ plus) | eq;
        ulong more = minus | ~(across | plus), less = plus & across;
        if (more & last)
            score++;
        else if (less & last)
            score--;
        more <<= 1;
        plus = less << 1 | ~(down | more);
        minus = more & down;
        if (score < best.x)
            best = (int2)(score, i - start[r]);
    }
    found[r] = best;
}
