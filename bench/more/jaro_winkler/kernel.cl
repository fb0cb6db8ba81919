// A name fills the start of its field. One bit of a uint marks each matched letter.
#define FIELD 32

int lowest_bit(uint bits)
{
    return 31 - clz(bits & -bits);
}

__kernel void jaro_winkler(__global const uchar *records, __global const uchar *record_length,
                           __global const uchar *queries, __global const uchar *query_length,
                           __global float *similarity, uint record_count)
{
    const size_t record = get_global_id(0), query = get_global_id(1);
    if (record >= record_count)
        return;
    __global const uchar *a = queries + query * FIELD, *b = records + record * FIELD;
    const int a_length = query_length[query], b_length = record_length[record];
    const int window = max(max(a_length, b_length) / 2 - 1, 0);

    uint a_matched = 0, b_matched = 0;
    for (int i = 0; i < a_length; i++) {
        const int end = min(i + window + 1, b_length);
        for (int j = max(i - window, 0); j < end; j++) {
            if (a[i] == b[j] && !(b_matched >> j & 1)) {
                a_matched |= 1u << i;
                b_matched |= 1u << j;
                break;
            }
        }
    }

    const float matches = popcount(a_matched);
    int misplaced = 0;
    for (; a_matched; a_matched &= a_matched - 1, b_matched &= b_matched - 1)
        misplaced += a[lowest_bit(a_matched)] != b[lowest_bit(b_matched)];

    int prefix = 0;
    while (prefix < min(4, min(a_length, b_length)) && a[prefix] == b[prefix])
        prefix++;

    float jaro = 0.0f;
    if (matches > 0.0f)
        jaro = (matches / a_length + matches / b_length + 1.0f - misplaced / 2 / matches) / 3.0f;
    similarity[query * record_count + record] = jaro + 0.1f * prefix * (1.0f - jaro);
}
