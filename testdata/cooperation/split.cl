// global: 96
// local: 96
// expect: 45 44 43 42 41 40 39 38
// A split barrier across calls, which does not wait for work-items that have returned.
void publish(local int *slots, int x) {
    slots[get_local_id(0)] = x;
    intel_work_group_barrier_arrive(CLK_LOCAL_MEM_FENCE);
}

int collect(local int *slots) {
    intel_work_group_barrier_wait(CLK_LOCAL_MEM_FENCE);
    return slots[44 - get_local_id(0)];
}

kernel void test(global int *out) {
    local int slots[2][45];
    int x = get_local_id(0);
    if (x >= 45)
        return;
    for (int round = 0; round < 3; round++) {
        publish(slots[round & 1], x);
        x = collect(slots[round & 1]);
    }
    if (get_local_id(0) < 8)
        out[get_local_id(0)] = x + 1;
}
