#include "check.h"

int undefined(void);

int classify(int n) {
    int r = 0;
    switch (n) {
        int hidden;
    case 0: case 1:
        r += 1;
    default:
        r += 10;
        break;
    case -5 ... -2:
        hidden = 7;
        return hidden;
    case 'a': {
        switch (n - 'a') { case 0: r = 50; break; }
        r++;
    }
    }
    return r;
}

int duff(int n) {
    int done = 0, rounds = (n + 3) / 4;
    switch (n % 4) {
    case 0: do { done++;
    case 3: done++;
    case 2: done++;
    case 1: done++;
            } while (--rounds > 0);
    }
    return done;
}

int into_loop(int n) {
    int sum = 0, i = 2;
    if (n) goto inside;
    for (i = 0; i < 4; i++) {
        int step = 100;
        sum += step;
    inside:
        sum++;
    }
    if (0) { again: return -sum; }
    if (n > 1) goto again;
    return sum;
}

int past_initialiser(int n) {
    if (n) goto out;
    int half_way = n + 5;
out:
    return n ? -1 : half_way;
}

int early(int n) { return 1 + ({ if (n) return 9; 2; }); }
static inline int twice(int n) { return 2 * n; }
inline int thrice(int n) { return 3 * n; }
extern int thrice(int);
int renamed(int) __asm__("classify");

typedef int T;
int shadow(int T) { { typedef char T; if (sizeof(T) != 1) return -1; } return T; }

kernel void test(global int *out) {
    int z = ZERO, n = 0;
    CHECK(classify(z + 1) == 11 && classify(z + 2) == 10 && classify(z - 3) == 7 && classify(z - 1) == 10 && renamed(z + 'a') == 51);
    CHECK(duff(z + 7) == 7 && duff(z + 8) == 8 && into_loop(z) == 404 && into_loop(z + 1) == 102 && into_loop(z + 2) == -102);
    CHECK(early(z) == 3 && early(z + 1) == 9 && twice(thrice(z + 1)) == 6 && shadow(4) == 4);
    CHECK(past_initialiser(z) == 5 && past_initialiser(z + 1) == -1);
    if (sizeof(T) == 1) undefined();

    #pragma unroll 2
    for (int i = 0, j = 10; i < j; i++, j--) {
        if (i == 1) continue;
        switch (i) { case 2: continue; case 3: break; }
        if (i == 4) break;
        n++;
    }
    CHECK(n == 2);
    do { if (++n < 5) continue; break; } while (1);
    do { if (n) break; n = 0; } while (0);
    do { if (n) continue; n = 0; } while (0);
    CHECK(n == 5);
    __attribute__((opencl_unroll_hint))
    while (n--) if (n == 2) break; else if (n == 100) return; else ;
    for (;;) { ({ if (n++ == 3) break; }); }
    CHECK(n == 4);
    switch ((char)(z + 255)) { case 255: n = 0; case -1: n++; }
    switch (z) {}
    __typeof__(n) copy = n;
    __auto_type deduced = copy + 0.5f;
    CHECK(deduced == 5.5f);
}
