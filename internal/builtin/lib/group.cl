// The parts of work-group collectives that cross sub-groups. Each ends with a
// barrier, so that the next can use the same memory.

#pragma for int uint long ulong

#define on_bits(how, x, y) (how == '&' ? x & y : how == '|' ? x | y : x ^ y)

#pragma for float double

#define on_bits(how, x, y) x

#pragma for int uint long ulong float double

// how is a constant wherever this is inlined.
static T joined(int how, T x, T y) {
    return how == '+' ? x + y : how == '*' ? x * y : how == '<' ? min(x, y) : how == '>' ? max(x, y) : on_bits(how, x, y);
}

// The work-item that leads sub-group id gives its total. All get that of the first count sub-groups.
T join_totals(local T *totals, T total, int leads, uint id, uint count, int how, T sum) {
    if (leads)
        totals[id] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = 0; i < count; i++)
        sum = joined(how, sum, totals[i]);
    barrier(CLK_LOCAL_MEM_FENCE);
    return sum;
}

T share(local T *slot, T x, int mine) {
    if (mine)
        *slot = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    x = *slot;
    barrier(CLK_LOCAL_MEM_FENCE);
    return x;
}
