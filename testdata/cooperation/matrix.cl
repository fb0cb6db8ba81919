// Checks a chain of matrix products against plain loops. NAME is the function, A and B the types of its
// factors, SUM that of its sums, BITS the width of an element, and ROWS the suffix of the vector types.
// A work-item leaves in out the number of sums that are right.
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define M ((int)(sizeof(JOIN(SUM, ROWS)) / 4))
#define DEPTH (256 / BITS)

int element(int seed, int i, int k, bool is_signed) {
    int n = seed * 101 + i * 37 + k * k * 11 + get_sub_group_id() * 53;
    return BITS == 16 ? n % 15 - 7 : is_signed ? (char)n : (uchar)n;
}

// The elements from k on, in so many bits.
uint pack(int seed, int i, int k, int bits) {
    uint word = 0;
    for (int at = 0; at < bits; at += BITS) {
        int n = element(seed, i, k++, 0);
        word |= (BITS == 8 ? n : HALF ? as_ushort((half)n) : as_uint((float)n) >> 16) << at;
    }
    return word;
}

__attribute__((intel_reqd_sub_group_size(SIZE)))
kernel void test(global int *out, int steps, int sub_groups) {
    int lane = get_sub_group_local_id();
    union { JOIN(SUM, ROWS) all; SUM at[M]; } sum;
    union { JOIN(A, ROWS) all; A at[M]; } a;
    union { JOIN(B, 8) all; B at[8]; } b;
#ifdef SOME
    if (get_sub_group_id() >= sub_groups)
        return;
#endif
    for (int row = 0; row < M; row++)
        sum.at[row] = row - lane;
    for (int step = 0; step < steps; step++) {
        for (int row = 0; row < M; row++)
            a.at[row] = pack(step, row, lane * DEPTH / SIZE, 256 / SIZE);
        for (int j = 0; j < 8; j++)
            b.at[j] = pack(step + 9, lane, j * DEPTH / 8, 32);
        sum.all = NAME(a.all, b.all, NAME(a.all, b.all, sum.all));
    }
    int right = 0;
    for (int row = 0; row < M; row++) {
        int want = row - lane;
        for (int i = 0; i < steps * DEPTH; i++)
            want += 2 * element(i / DEPTH, row, i % DEPTH, (A)-1 < 0) * element(i / DEPTH + 9, lane, i % DEPTH, (B)-1 < 0);
        right += sum.at[row] == want;
    }
    out[get_global_id(0)] = right;
}
