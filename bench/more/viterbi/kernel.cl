#define STATES 64
#define UNREACHED (-(1 << 24))

// How well the soft symbols agree with what the encoder sends for these seven bits.
static int agreement(uint history, char2 soft)
{
    return (popcount(history & 0155) & 1 ? soft.x : -soft.x) +
           (popcount(history & 0117) & 1 ? soft.y : -soft.y);
}

// A group per frame and a work-item per state: the last six bits, newest lowest.
// Frames start and end in state 0. `choices` has a bit per step and state.
__kernel void viterbi(__global const char2 *symbols, __global uchar *bits, __local uint *choices,
                      int steps)
{
    __local int metric[2][STATES];
    const int state = get_local_id(0), frame = get_group_id(0);
    symbols += frame * steps;
    bits += frame * steps;

    metric[0][state] = state == 0 ? 0 : UNREACHED;
    barrier(CLK_LOCAL_MEM_FENCE);

    uint word = 0;
    for (int t = 0; t < steps; t++) {
        char2 soft = symbols[t];
        int from_low = metric[t & 1][state >> 1] + agreement(state, soft);
        int from_high = metric[t & 1][(state + STATES) >> 1] + agreement(state + STATES, soft);
        metric[~t & 1][state] = max(from_low, from_high);
        word |= (uint)(from_high > from_low) << (t % 32);
        if (t % 32 == 31 || t == steps - 1) {
            choices[t / 32 * STATES + state] = word;
            word = 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (state == 0) {
        uint s = 0;
        for (int t = steps - 1; t >= 0; t--) {
            bits[t] = s & 1;
            uint high = choices[t / 32 * STATES + s] >> (t % 32) & 1;
            s = (s + high * STATES) >> 1;
        }
    }
}
