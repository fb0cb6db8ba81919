#define STATES 64
#define CLASSES 16

// Each rule is a deterministic automaton over classes of bytes. It starts in state 0,
// and states from first_accepting up mark the end of a match. A group works on one rule.
__kernel void regex_scan(__global const uchar *text, __global const uint *line_start,
                         __constant uchar *byte_class, __global const uchar *transitions,
                         __global ushort *num_matches, __global short *first_match,
                         uint num_lines, uint first_accepting)
{
    __local uchar next_state[STATES * CLASSES];
    const size_t line = get_global_id(0), rule = get_global_id(1);

    for (size_t i = get_local_id(0); i < STATES * CLASSES; i += get_local_size(0))
        next_state[i] = transitions[rule * STATES * CLASSES + i];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (line >= num_lines)
        return;

    const uint begin = line_start[line], end = line_start[line + 1];
    uint state = 0, count = 0;
    int first = -1;
    for (uint i = begin; i < end; i++) {
        uchar c = text[i];
        if (c >= 'A' && c <= 'Z')
            c += 'a' - 'A';
        state = next_state[state * CLASSES + byte_class[c]];
        if (state >= first_accepting) {
            if (count++ == 0)
                first = i - begin;
            // Matches do not overlap.
            state = 0;
        }
    }
    num_matches[rule * num_lines + line] = count;
    first_match[rule * num_lines + line] = first;
}
