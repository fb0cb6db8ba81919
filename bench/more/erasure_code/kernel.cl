#define PARITY 4

// Doubles four packed elements of GF(256), modulo x^8 + x^4 + x^3 + x^2 + 1.
uint times_two(uint bytes)
{
    uint overflow = bytes >> 7 & 0x01010101u;
    return (bytes << 1 & 0xFEFEFEFEu) ^ overflow * 0x1Du;
}

// The matrix is [PARITY][shards]. Shifts and masks stand in for logarithm
// tables, whose look-ups would handle only a byte at a time.
__kernel void erasure_code(__global const uint *data, __constant uchar *matrix,
                           __global uint *parity, uint shards, uint words)
{
    const size_t w = get_global_id(0);
    if (w >= words)
        return;

    uint sum[PARITY] = {0};
    for (size_t s = 0; s < shards; s++) {
        uint multiple = data[s * words + w];
        for (int bit = 0; bit < 8; bit++) {
            for (int p = 0; p < PARITY; p++) {
                if (matrix[p * shards + s] >> bit & 1)
                    sum[p] ^= multiple;
            }
            multiple = times_two(multiple);
        }
    }
    for (size_t p = 0; p < PARITY; p++)
        parity[p * words + w] = sum[p];
}
