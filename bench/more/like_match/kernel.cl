// '%' stands for any run of characters and '_' for any one. Only the latest '%' ever
// needs to take more text, so one place to resume from is enough.
static bool like(__global const char *text, int length, __constant char *pattern, int symbols)
{
    int t = 0, p = 0, resume_text = 0, resume_pattern = -1;
    while (t < length) {
        if (p < symbols && pattern[p] == '%') {
            resume_pattern = ++p;
            resume_text = t;
        } else if (p < symbols && (pattern[p] == '_' || pattern[p] == text[t])) {
            p++;
            t++;
        } else if (resume_pattern >= 0) {
            p = resume_pattern;
            t = ++resume_text;
        } else {
            return false;
        }
    }
    while (p < symbols && pattern[p] == '%')
        p++;
    return p == symbols;
}

__kernel void like_match(__global const char *text, __global const uint *start,
                         __constant char *pattern, __global uchar *matches, uint rows, int symbols)
{
    const size_t row = get_global_id(0);
    if (row < rows)
        matches[row] = like(text + start[row], start[row + 1] - start[row], pattern, symbols);
}
