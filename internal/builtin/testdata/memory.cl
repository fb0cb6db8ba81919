KERNEL {
    global int *ints = (global int *)(memory + 16 * get_global_id(0));
    vstore3((int3)(1, 2, 3), 1, ints);
    CHECK(ints[2] == 0 && ints[3] == 1 && ints[5] == 3 && ints[6] == 0);
    SAME(vload4(1, ints + 1), (int4)(3, 0, 0, 0));

    global half *halves = (global half *)(ints + 8);
    global ushort *codes = (global ushort *)halves;
    vstorea_half3_rtp((float3)(1, 1.0001f, -1e9f), 1, halves);
    SAME(vload4(1, codes), (ushort4)(0x3c00, 0x3c01, 0xfbff, 0));
    SAME(vloada_half3(1, halves), (float3)(1, 1 + 0x1p-10f, -65504));
    CHECK(vload_half3(1, halves).y == 1 && vload_half(6, halves) == -65504);
    vstore_half(1 + 0x1p-11 + 0x1p-40, 0, halves); // as a float, this would be a tie
    CHECK(codes[0] == 0x3c01);

    local short3 tile[11];
    global short3 *shared = (global short3 *)(memory + 256 + 64 * get_group_id(0));
    for (int i = get_local_id(0); i < 22; i += 8)
        shared[i] = (short3)i;
    barrier(CLK_GLOBAL_MEM_FENCE);
    prefetch(shared, 22);
    event_t event = async_work_group_strided_copy(tile, shared, 11, 2, 0);
    wait_group_events(1, &event);
    SAME(tile[10], (short3)20);
    event = async_work_group_copy(shared + 30, tile, 10, 0);
    wait_group_events(1, &event);
    CHECK(shared[39].z == 18 && shared[40].x == 0);
}
