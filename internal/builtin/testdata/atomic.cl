KERNEL {
    local int counter, least;
    local uint greatest;
    int i = get_local_id(0);
    if (i == 0)
        counter = least = greatest = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&counter);
    atomic_sub(&counter, -2);
    atomic_min(&least, -i);
    atomic_max(&greatest, (uint)-i);
    work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
    CHECK(counter == 24 && least == -7 && greatest == UINT_MAX);

    global ulong *mine = memory + 4 * get_global_id(0);
    CHECK(atom_dec(mine) == 0 && atom_and(mine, 1ul << 40) == ULONG_MAX && atom_xor(mine, 1ul) == 1ul << 40);
    CHECK(atom_cmpxchg(mine, 1ul, 2ul) != 1 && atom_xchg(mine, 5ul) == (1ul << 40) + 1);
    CHECK(atomic_xchg((global float *)(mine + 1), 1.5f) == 0);

    global atomic_float *number = (global atomic_float *)(mine + 1);
    float expected = 2;
    CHECK(!atomic_compare_exchange_strong(number, &expected, 3.0f) && expected == 1.5f);
    CHECK(atomic_compare_exchange_strong(number, &expected, 3.0f) && expected == 1.5f);
    CHECK(atomic_fetch_sub(number, 0.5f) == 3 && atomic_load(number) == 2.5f);
    atomic_store_explicit(number, -1.0f, memory_order_release);
    CHECK(atomic_fetch_max(number, 4.0f) == -1 && atomic_exchange(number, 0.0f) == 4);

    global atomic_flag *flag = (global atomic_flag *)(mine + 2);
    CHECK(!atomic_flag_test_and_set(flag) && atomic_flag_test_and_set(flag));
    atomic_flag_clear(flag);
    CHECK(!atomic_flag_test_and_set_explicit(flag, memory_order_acquire));
}
