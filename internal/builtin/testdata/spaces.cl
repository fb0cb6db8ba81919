#define ONLY(p, which, a, b) CHECK(which(p) == (p) && !a(p) && !b(p))

typedef struct { int *pointers[3]; } Table;

KERNEL {
    local int shared[8];
    int own[4] = {0};
    size_t i = get_local_id(0);
    int *g = (global int *)memory + 1, *l = shared + i, *p = own + i % 4;
    ONLY(g, to_global, to_local, to_private);
    ONLY(l, to_local, to_global, to_private);
    ONLY(p, to_private, to_global, to_local);
    CHECK(get_fence(g) == CLK_GLOBAL_MEM_FENCE && get_fence(l) == CLK_LOCAL_MEM_FENCE);
    CHECK(!to_local((int *)0) && !to_private((int *)0) && !to_global((int *)0));

    // Here the space is known only when the kernel runs.
    Table table = {{g, l, p}};
    int k = (i + memory[0]) % 3;
    int *chosen = k == 0 ? g : k == 1 ? l : p, *loaded = table.pointers[k];
    CHECK(!!to_global(chosen) == (k == 0) && !!to_local(chosen) == (k == 1) && !!to_private(chosen) == (k == 2));
    CHECK(!!to_global(loaded) == (k == 0) && !!to_local(loaded) == (k == 1) && !!to_private(loaded) == (k == 2));
    CHECK(get_fence(loaded) == (k == 1 ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE));
    if (k == 2) {
        *to_private(loaded) = 7;
        CHECK(own[i % 4] == 7 && to_private(loaded + 4 - i % 4) == own + 4);
    }
}
