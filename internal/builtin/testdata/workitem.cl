KERNEL {
    uint zero = memory[0], i = get_global_id(0);
    CHECK(get_work_dim() == 1 && get_global_size(0) == 16 && get_num_groups(0) == 2);
    CHECK(get_global_id(zero) == i && get_local_id(zero) == i % 8 && get_group_id(zero) == i / 8);
    CHECK(get_global_linear_id() == i && get_local_linear_id() == i % 8);
    CHECK(get_enqueued_local_size(0) == 8 && get_local_size(zero + 1) == 1 && get_global_offset(0) == 0);
    CHECK(get_global_id(3) == 0 && get_global_size(3) == 1 && get_num_groups(-1) == 1);
    CHECK(get_local_id(zero + 7) == 0 && get_local_size(zero + 7) == 1);
    CHECK(get_local_size(i % 4) == (i % 4 ? 1 : 8));
}
