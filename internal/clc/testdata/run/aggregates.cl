#include "check.h"

typedef struct { char c; float3 v; short s[3]; } mixed;
struct __attribute__((packed)) tight { char c; int i; long l; };
struct wide { char c; int i __attribute__((aligned(32))); };
#pragma pack(push, 2)
struct two { char c; long l; };
#pragma pack(pop)
struct nest { int a; struct { int b, c; }; union { float f; uint u; }; int rest[2][2]; };
struct open { int n; int items[]; };
union pun { struct { char c; int i; } s; uchar b[8]; };
typedef struct { int x, y; } point;
_Static_assert(sizeof(mixed) == 48 && sizeof(struct tight) == 13 && sizeof(struct wide) == 64 && sizeof(struct two) == 10, "sizes");
_Static_assert(sizeof(struct open) == 4 && __builtin_offsetof(struct nest, rest[1][1]) == 28 && __builtin_offsetof(struct nest, c) == 8, "offsets");

constant int primes[] = {2, 3, [4] = 11, 13, [2] = 5};
constant struct nest deep = {1, 2, 3, .u = 4, 5, 6, 7};
constant struct tight squeezed[2] = {{1, 2, 3}, {4, 5, 6}};
constant union pun punned = {.b = {1, 2, 3, 4, 5}};
constant char words[][6] = {"one", {"three"}, "a" "\x62"};
constant char *constant names[] = {"zero", words[1] + 2};
constant int *constant third = &primes[2];
global int counter, ranges[6] = {[1 ... 3] = 7, 8};
global struct link { global struct link *next; int *p; } ring = {&ring, &counter};
extern constant int later;
constant int later = 9;

point swap(point p) { int x = p.x; p.x = p.y; p.y = x; return p; }
mixed make(short n) { return (mixed){.s = {n, n + 1}}; }
int total(int a[], int n) { return n ? a[0] + a[n - 1] : 0; }
int *pick(int *a, int *b, bool first) { return first ? a : b; }

kernel void test(global int *out) {
    int z = ZERO;
    CHECK(sizeof primes == 24 && primes[z + 2] == 5 && primes[z + 3] == 0 && (z + 5)[primes] == 13 && *third == 5 && later == 9);
    CHECK((&deep)[z].c == 3 && (&deep)[z].u == 4 && deep.rest[z + 1][0] == 7 && deep.rest[z + 1][1] == 0);
    CHECK(squeezed[z + 1].l == 6 && punned.b[z + 2] == 3 && (&punned)[z].s.i == 5);
    CHECK(sizeof words == 18 && words[z + 2][1] == 'b' && names[z][3] == 'o' && *names[z + 1] == 'r' && sizeof __func__ == 5);
    CHECK(ranges[0] == 0 && ranges[3] == 7 && ranges[4] == 8 && ring.next->next == &ring && ++*ring.p == 1 && counter == 1);

    point p = {z + 1, 2}, q = swap(p), line[3] = {q, 3, [2].y = z + 4};
    CHECK(p.x == 1 && q.x == 2 && line[0].y == 1 && line[1].x == 3 && line[1].y == 0 && line[2].y == 4);
    p = (point){p.y, p.x};
    q = swap(q);
    CHECK(p.x == 2 && p.y == 1 && q.x == 1 && (z ? p : q).y == 2 && (q = p).x == 2 && (z, p).y == 1 && make(3).s[z + 1] == 4);
    CHECK(({ point r = {7, 8}; r; }).y == 8 && ((int[]){1, 2, 3})[z + 2] == 3 && sizeof((int[]){1, 2}) == 8);
    global point *far = (global point *)out + 4;
    far[0] = far[1] = p;
    CHECK(swap(far[1]).x == 1 && far->x == 2 && far + 1 - far == 1 && &far[1] > far && (global char *)(far + 1) - (global char *)far == 8);

    int grid[2][2] = {[0] = {1, 2}, [0] = {3}}, none[3] = {}, scalar = {5};
    CHECK(grid[0][0] == 3 && grid[0][1] == 0 && none[2] == 0 && scalar == 5 && total(*grid, 1) == 6);
    char text[8] = "hi", exact[2] = "ok";
    CHECK(text[z + 1] == 'i' && text[z + 7] == 0 && exact[z + 1] == 'k');
    const int size = 40;
    uchar table[size] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32};
    table[z] = 9;
    CHECK(table[0] == 9 && table[z + 32] == 32 && table[z + 39] == 0);
    int read[2][2] = {1, 2, 3, 4}, written[2][2] = {1, 2, 3, 4}, passed[] = {1, 2, 3, 4};
    const point corners[] = {{1, 2}, {3, 4}};
    written[z][1] += read[z + 1][0];
    CHECK(written[0][z + 1] == 5 && total(passed, 4) == 5 && corners[z + 1].y == 4 && sizeof read == 16);
    for (int i = 0; i < 2; i++) {
        int fresh[2] = {i};
        CHECK(fresh[1]++ == 0);
    }
    struct tight t = {1, z + 2, 3};
    t.l += t.i;
    union pun u = {{1, 2}};
    CHECK(t.l == 5 && u.b[4] == 2);

    local int shared[2];
    static int calls = 3;
    shared[1] = 6;
    CHECK(*pick(shared + 1, &scalar, !z) == 6 && *pick(out, &scalar, z) == 5 && *(local int *)pick(shared + 1, 0, true) == 6 && calls++ == 3);
    int *walk = grid[1], *null = NULL;
    *walk++ = 8;
    walk -= 2u;
    CHECK(grid[1][0] == 8 && walk == &grid[0][1] && !null && walk != 0 && (z ? walk : 0) == NULL);
    __builtin_memcpy(none, primes, 8);
    __builtin_memset(text, 1, 2);
    CHECK(none[1] == 3 && text[1] == 1);
}
