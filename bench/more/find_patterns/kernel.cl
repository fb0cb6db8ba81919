__kernel void find_patterns(__global const uchar *text, __constant uchar *patterns, __global uint *hits,
                            uint text_len, int num_patterns, int pattern_len)
{
    size_t pos = get_global_id(0);
    if (pos + pattern_len > text_len)
        return;

    for (int p = 0; p < num_patterns; p++) {
        __constant uchar *pattern = patterns + p * pattern_len;
        int k = 0;
        while (k < pattern_len && text[pos + k] == pattern[k])
            k++;
        if (k == pattern_len)
            atomic_inc(&hits[p]);
    }
}
