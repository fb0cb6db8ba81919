#define BLOCK 16
#define RANGE 7

// The group is 15x15. A result packs the cost above the number of the best candidate.
__kernel void block_match(__global const uchar *current, __global const uchar *previous,
                          __global uint *motion, int width, int height)
{
    __local uint best;
    int candidate = get_local_id(1) * get_local_size(0) + get_local_id(0);
    if (candidate == 0)
        best = UINT_MAX;
    barrier(CLK_LOCAL_MEM_FENCE);

    int bx = get_group_id(0) * BLOCK, by = get_group_id(1) * BLOCK;
    int px = bx + (int)get_local_id(0) - RANGE, py = by + (int)get_local_id(1) - RANGE;
    if (px >= 0 && py >= 0 && px + BLOCK <= width && py + BLOCK <= height) {
        uint cost = 0;
        for (int y = 0; y < BLOCK; y++)
            for (int x = 0; x < BLOCK; x++)
                cost += abs_diff(current[(by + y) * width + bx + x], previous[(py + y) * width + px + x]);
        atomic_min(&best, cost << 8 | candidate);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (candidate == 0)
        motion[get_group_id(1) * get_num_groups(0) + get_group_id(0)] = best;
}
