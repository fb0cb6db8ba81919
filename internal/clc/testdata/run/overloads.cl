#include "check.h"
#define OVERLOAD __attribute__((overloadable))

typedef struct { int x; } box;
struct tag { int x; };
enum way { UP };

int OVERLOAD f(void) { return 0; }
int OVERLOAD f(int x) { return 1; }
int OVERLOAD f(uchar x) { return 2; }
int OVERLOAD f(double x) { return 3; }
int OVERLOAD f(float4 x) { return 4; }
int OVERLOAD f(box x) { return 5; }
int OVERLOAD f(global int *x) { return 6; }
int OVERLOAD f(int *x) { return 7; }
int OVERLOAD f(const void *x) { return 8; }
int OVERLOAD f(global const volatile int *x) { return 9; }
int OVERLOAD g(float4 a, float b) { return 1; }
int OVERLOAD g(float4 a, float4 b) { return 2; }
static int OVERLOAD h(bool b, half x) { return b; }

void OVERLOAD names(private float *a, private float *b, float2 c, private float2 *d) {}
void OVERLOAD names(global box *a, box b, struct tag *c, struct tag **d, enum way e, enum way f) {}
void OVERLOAD names(volatile atomic_int *a, global atomic_int *b, memory_order c, event_t d, event_t *e) {}
void OVERLOAD names(constant char *a, constant char *b, local int (*c)[4], const global ulong8 *d, ulong8 e) {}

kernel void test(global int *out) {
    int n = ZERO;
    float x = n + 4;
    box b = {3};
    CHECK(f() == 0 && f(n) == 1 && f((short)n) == 1 && f((uchar)n) == 2 && f(x) == 3 && f((float4)(x)) == 4 && f(b) == 5 && f(UP) == 1);
    CHECK(f(out) == 6 && f(&n) == 7 && f(&x) == 8 && f((global const int *)out) == 9);
    CHECK(g((float4)(0), 1) == 1 && g(1, (float4)(0)) == 2 && h(7, 1) == 1);
    CHECK(sqrt(x) == 2);
    IS(float, pow(x, 2)); IS(int, mul24((char)n, (short)n)); IS(uint, abs(n)); IS(float4, clamp((float4)(x), 0, 1)); IS(size_t, get_global_id(0));
    CHECK(atomic_add(out + 4, 2) == 0 && atomic_load_explicit((global atomic_int *)out + 4, memory_order_relaxed, memory_scope_device) == 2);
    SAME(vload2(2, out), (int2)(2, 0));
}
