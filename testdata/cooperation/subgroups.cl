// Checks the functions of sub-groups and work-groups against plain loops, for the type T.
// A work-item leaves in out the line of a check that failed, or -1.
#define CHECK(got, want) if ((got) != (want)) failed = __LINE__

// Sums and products of these are exact in every type.
T value(uint id) { return (int)(id * 37 % 7) - 2; }
T factor(uint id) { return id % 11 == 3 ? 2 : 1; }
bool takes_part(uint id) { return id * 5 % 7 < 4; }

// want is START joined with each v whose i is below END and passes TEST.
#define FOLD(START, END, TEST, JOINED) ({ T want = START; for (uint i = 0; i < (END); i++) \
    if (TEST) { T v = value(first + i); want = JOINED; } want; })

#ifdef SIZE
__attribute__((intel_reqd_sub_group_size(SIZE)))
#endif
kernel void test(global int *out) {
    local uint words[1024 + 64];
    uint id = get_local_linear_id(), total = get_local_size(0) * get_local_size(1) * get_local_size(2);
    uint size = get_max_sub_group_size(), lane = id % size, first = id - lane, count = min(size, total - first);
    T x = value(id);
    int failed = -1;
#ifdef SIZE
    CHECK(size, SIZE);
#endif
    CHECK(get_sub_group_local_id(), lane);
    CHECK(get_sub_group_id(), id / size);
    CHECK(get_sub_group_size(), count);
    CHECK(get_num_sub_groups(), (total + size - 1) / size);

    CHECK(sub_group_reduce_add(x), FOLD(0, count, 1, want + v));
    CHECK(sub_group_reduce_min(x), FOLD(x, count, 1, min(want, v)));
    CHECK(sub_group_scan_inclusive_max(x), FOLD(x, lane, 1, max(want, v)));
    CHECK(sub_group_scan_exclusive_add(x), FOLD(0, lane, 1, want + v));
    CHECK(sub_group_scan_exclusive_min(x), FOLD(GREATEST, lane, 1, min(want, v)));
    CHECK(sub_group_clustered_reduce_add(x, 4), FOLD(0, count, i / 4 == lane / 4, want + v));
    CHECK(sub_group_broadcast(x, count - 1), value(first + count - 1));
    CHECK(sub_group_shuffle(x, lane * 3 % count), value(first + lane * 3 % count));
    CHECK(sub_group_any(lane == 5), count > 5);
    CHECK(sub_group_all(lane != 5), count <= 5);
    T up = sub_group_shuffle_up(x, 2), down = sub_group_shuffle_down(x, 3), across = sub_group_shuffle_xor(x, 5);
    if (lane >= 2) CHECK(up, value(id - 2));
    if (lane + 3 < count) CHECK(down, value(id + 3));
    if ((lane ^ 5) < count) CHECK(across, value(id ^ 5));
    if (count == size) {
        CHECK(sub_group_rotate(x, 3), value(first + (lane + 3) % size));
        CHECK(sub_group_clustered_rotate(x, 1, 4), value(id - id % 4 + (id + 1) % 4));
        CHECK(intel_sub_group_shuffle_down(x, value(id + size), 3), value(id + 3));
        CHECK(intel_sub_group_shuffle_up(x, value(id + size), 3), value(id + size - 3));
        CHECK(intel_sub_group_shuffle_xor((uint4)(0, id, 0, 0), 1).y, id ^ 1);
    }

    uint active = 0;
    for (uint i = 0; i < count; i++)
        active |= (uint)takes_part(first + i) << i;
    if (takes_part(id)) {
        uint4 ballot = sub_group_ballot(1);
        CHECK(ballot.x, active);
        CHECK(sub_group_elect(), lane == ctz(active));
        CHECK(sub_group_broadcast_first(x), value(first + ctz(active)));
        CHECK(sub_group_non_uniform_all_equal(x), FOLD(1, count, active >> i & 1 && value(first + i) != x, 0));
        CHECK(sub_group_non_uniform_reduce_add(x), FOLD(0, count, active >> i & 1, want + v));
        CHECK(sub_group_non_uniform_reduce_mul(factor(id)), FOLD(1, count, active >> i & 1, want * factor(first + i)));
        CHECK(sub_group_non_uniform_scan_exclusive_mul(factor(id)), FOLD(1, lane, active >> i & 1, want * factor(first + i)));
        CHECK(sub_group_non_uniform_scan_inclusive_logical_xor(7), popcount(active << (31 - lane)) & 1);
        CHECK(sub_group_non_uniform_reduce_or(1u << lane), active);
        CHECK(sub_group_ballot_bit_count(ballot), popcount(active));
        CHECK(sub_group_ballot_exclusive_scan(ballot), popcount(active & get_sub_group_lt_mask().x));
        CHECK(sub_group_ballot_find_msb(ballot), 31 - clz(active));
        CHECK(sub_group_ballot_bit_extract(ballot, 1), active >> 1 & 1);
        CHECK(sub_group_inverse_ballot(ballot), 1);
        CHECK(popcount(get_sub_group_ge_mask().x), count - lane);
    }

    // Lanes meet only those in the same iteration, and all meet again afterwards, though the loop has another exit.
    for (uint round = 0; round < lane % 4; round++) {
        if ((lane + round) % 2)
            CHECK(sub_group_non_uniform_reduce_add(x), FOLD(0, count, round < i % 4 && (i + round) % 2, want + v));
        if (out[get_global_linear_id()] == round + 1)
            return;
    }
    CHECK(sub_group_reduce_add(1), count);

    words[id] = id;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(words[first + (lane + 1) % count], first + (lane + 1) % count);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (first == 0 && count == size) {
        intel_sub_group_block_write2(words, (uint2)(lane, 100 + lane));
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        CHECK(words[2 * size - 1], 99 + size);
        CHECK(intel_sub_group_block_read_us4((local ushort *)words).z, lane % 2 ? 0 : 100 + lane / 2);
    }

#ifdef WHOLE_GROUP
    first = 0;
    CHECK(work_group_reduce_add(x), FOLD(0, total, 1, want + v));
    CHECK(work_group_reduce_max(x), FOLD(x, total, 1, max(want, v)));
    CHECK(work_group_scan_inclusive_add(x), FOLD(x, id, 1, want + v));
    CHECK(work_group_scan_exclusive_min(x), FOLD(GREATEST, id, 1, min(want, v)));
    CHECK(work_group_broadcast(x, get_local_size(0) - 1, get_local_size(1) - 1, get_local_size(2) - 1), value(total - 1));
    CHECK(work_group_any(id == 17), total > 17);
    CHECK(work_group_all(id != 17), total <= 17);
#endif
    out[get_global_linear_id()] = failed;
}
