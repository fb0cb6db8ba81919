// What the OpenCL C front end knows of a kernel, which must survive bitcode.
typedef struct { float weight; int key[3]; } item;

static int pick(int *keys, int n) { return keys[n & 7]; }

__attribute__((reqd_work_group_size(8, 4, 1)))
kernel void k(global const float4 *restrict in, global item *out, local uint *tile, item seed, uint n) {
    int keys[8];
    #pragma unroll 4
    for (uint i = 0; i < n; i++)
        keys[i & 7] = tile[i];
    seed.weight = in[get_global_id(0)].x * seed.weight + 1.0f;
    seed.key[1] = pick(keys, n);
    out[n] = seed;
}
