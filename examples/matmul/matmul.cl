// C = A B with Intel's matrix extension, for bytes or, with BF16 defined, for bfloats.
//
// A and C are row-major. B is too, but packed: each int has four bytes, or two
// bfloats, of one column. A step of the product takes 32 bytes of each row of A.
// A sub-group computes ROWS by COLS blocks of C, each of 8 rows and 16 columns.
#ifdef BF16
#define multiply_add intel_sub_group_bf16_bf16_matrix_mad_k16
typedef float sum;
typedef float8 sums;
#else
#define multiply_add intel_sub_group_i8_i8_matrix_mad_k32
typedef int sum;
typedef int8 sums;
#endif

// Eight elements, so far apart.
#define column(p, stride) ((p)[0], (p)[stride], (p)[2 * stride], (p)[3 * stride], \
                           (p)[4 * stride], (p)[5 * stride], (p)[6 * stride], (p)[7 * stride])

__attribute__((intel_reqd_sub_group_size(16)))
kernel void matmul(global const short *A, global const int *B, global sum *C, int n, int steps) {
    int lane = get_sub_group_local_id(), pitch = 16 * steps;
    int across = get_local_size(0) / 16; // the sub-groups in a row of the work-group
    int top = get_global_id(1) * 8 * ROWS, left = (get_group_id(0) * across + get_sub_group_id() % across) * 16 * COLS;

    sums c[ROWS][COLS] = {0};
    for (int step = 0; step < steps; step++) {
        #pragma unroll
        for (int j = 0; j < COLS; j++) {
            int8 b = (int8)column(B + 8 * step * n + left + 16 * j + lane, n);
            #pragma unroll
            for (int i = 0; i < ROWS; i++) {
                short8 a = (short8)column(A + (top + 8 * i) * pitch + 16 * step + lane, pitch);
                c[i][j] = multiply_add(a, b, c[i][j]);
            }
        }
    }

    #pragma unroll
    for (int i = 0; i < 8 * ROWS; i++)
        #pragma unroll
        for (int j = 0; j < COLS; j++)
            C[(top + i) * n + left + 16 * j + lane] = c[i / 8][j][i % 8];
}
