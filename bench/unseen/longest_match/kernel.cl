#define GROUP 128
#define WINDOW 255
#define MIN_MATCH 3
#define MAX_MATCH 18

// A token is a length and a distance, or 0 and the literal byte. A later pass picks which tokens to keep.
__kernel void longest_match(__global const uchar *text, __global uchar2 *tokens, int n)
{
    __local uchar window[WINDOW + GROUP + MAX_MATCH];
    const int t = get_local_id(0), position = get_global_id(0);
    const int base = position - t - WINDOW;

    for (int i = t; i < WINDOW + GROUP + MAX_MATCH; i += GROUP)
        window[i] = base + i >= 0 && base + i < n ? text[base + i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (position >= n)
        return;

    __local const uchar *here = window + WINDOW + t;
    const int longest = min(MAX_MATCH, n - position), farthest = min(WINDOW, position);
    int best = MIN_MATCH - 1, best_back = 0;
    for (int back = 1; back <= farthest && best < longest; back++) {
        __local const uchar *there = here - back;
        // A longer match must agree on this byte, which rules out most candidates at once.
        if (there[best] != here[best])
            continue;
        int matched = 0;
        while (matched < longest && there[matched] == here[matched])
            matched++;
        if (matched > best) {
            best = matched;
            best_back = back;
        }
    }
    tokens[position] = best_back ? (uchar2)((uchar)best, (uchar)best_back) : (uchar2)((uchar)0, here[0]);
}
