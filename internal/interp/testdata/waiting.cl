// global: 16
// local: 8
// expect: 7 6 5 4 3 2 1 0 7 6 5 4 3 2 1 0
// Each work-item spins until the one after it has had its turn. Half of them
// then return, and the rest pass a barrier without them.
kernel void test(global int *out)
{
    volatile local int turn;
    int l = get_local_id(0);
    if (l == 0)
        turn = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    while (turn != 7 - l) {
    }
    int seen = turn++;
    if (l % 2) {
        out[get_global_id(0)] = seen;
        return;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = seen + turn - 8;
}
