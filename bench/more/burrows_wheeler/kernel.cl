#define BLOCK 256

// Rotations that are equal keep the order of their starts. Padding sorts last.
static bool comes_after(__local const uchar *text, int n, int a, int b)
{
    if (a < n && b < n) {
        for (int i = 0; i < n; i++) {
            uchar x = text[a + i], y = text[b + i];
            if (x != y)
                return x > y;
        }
    }
    return a > b;
}

// A group of BLOCK / 2 work-items transforms one block of n <= BLOCK bytes.
__kernel void burrows_wheeler(__global const uchar *in, __global uchar *out, __global int *primary, int n)
{
    __local uchar text[2 * BLOCK];
    __local ushort order[BLOCK];
    const int t = get_local_id(0);
    const size_t block = get_group_id(0);

    // The text is stored twice so that comparisons need not wrap.
    for (int i = t; i < BLOCK; i += BLOCK / 2) {
        order[i] = i;
        if (i < n)
            text[i] = text[i + n] = in[block * n + i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    // Batcher's odd-even merge network.
    for (int size = 2; size <= BLOCK; size <<= 1) {
        for (int stride = size / 2; stride > 0; stride >>= 1) {
            int low = 2 * t - (t & (stride - 1));
            bool first = stride == size / 2;
            if (!first)
                low -= stride;
            if (first || (t & (size / 2 - 1)) >= stride) {
                ushort a = order[low], b = order[low + stride];
                if (comes_after(text, n, a, b)) {
                    order[low] = b;
                    order[low + stride] = a;
                }
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }

    for (int i = t; i < n; i += BLOCK / 2) {
        out[block * n + i] = text[order[i] + n - 1];
        if (order[i] == 0)
            primary[block] = i;
    }
}
