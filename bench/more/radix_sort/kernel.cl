#define BLOCK 128

uint scan_exclusive(uint x, __local uint *tmp, uint *total)
{
    uint lid = get_local_id(0);
    tmp[lid] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint d = 1; d < BLOCK; d <<= 1) {
        uint left = lid >= d ? tmp[lid - d] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        tmp[lid] += left;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    *total = tmp[BLOCK - 1];
    return tmp[lid] - x;
}

__kernel __attribute__((reqd_work_group_size(BLOCK, 1, 1)))
void radix_sort(__global const uint *in, __global uint *out, uint shift)
{
    __local uint keys[BLOCK];
    __local uint tmp[BLOCK];
    size_t gid = get_global_id(0);
    uint lid = get_local_id(0);

    uint key = in[gid];
    for (uint bit = shift; bit < shift + 8; bit++) {
        uint zero = ((key >> bit) & 1) ^ 1;
        uint zeros;
        uint before = scan_exclusive(zero, tmp, &zeros);
        keys[zero ? before : zeros + lid - before] = key;
        barrier(CLK_LOCAL_MEM_FENCE);
        key = keys[lid];
    }
    out[gid] = key;
}
