#include "check.h"

typedef float four __attribute__((ext_vector_type(4)));
typedef int gnu __attribute__((vector_size(16)));
IS(float4, (four)(0)); IS(int4, (float4)(0) < 1); IS(char2, !(uchar2)(0)); IS(long3, (double3)(0) == 0); IS(short2, (half2)(0) && 1);
IS(float2, (float3)(0).hi); IS(uchar4, (uchar4)(1) << 9); IS(float, (float2)(0).odd);
_Static_assert(sizeof(float3) == 16 && _Alignof(long16) == 128 && vec_step(int3) == 4 && vec_step(1.f) == 1, "layout");

constant float4 folded = (float4)((float2)(2, 1), 3, 4) * 2 + (float4)(1);
constant int2 pairs[] = {(int2)(1, 2), {3, 4}, 5};

float4 next(int *n) { return (float4)(++*n, 10, 20, 30); }

kernel void test(global int *out) {
    int z = ZERO;
    int4 v = (int4)(z + 1, (int2)(2, z + 3), 4);
    SAME(v.wzyx, (int4)(4, 3, 2, 1));
    SAME(v.s0033, (int4)(1, 1, 4, 4));
    SAME((int8)(v.lo, v.hi, v.even, v.odd), (int8)(1, 2, 3, 4, 1, 3, 2, 4));
    CHECK(v.b == 3 && v.wzyx.hi.x == 2 && v[z + 1] == 2 && v.wzyx[z] == 4 && (int16)(v, v, v, v * 2).sF == 8);
    SAME(folded, (float4)(5, 3, 7, 9));
    SAME(as_uchar4(0x04030201), (uchar4)(1, 2, 3, 4));
    CHECK(sizeof pairs == 24 && pairs[1].y == 4 && pairs[2].y == 5);

    SAME(v > 2, (int4)(0, 0, -1, -1));
    SAME(!(v - 1), (int4)(-1, 0, 0, 0));
    SAME((v - 1) && (v - 2), (int4)(0, 0, -1, -1));
    SAME(v - 3 ? 7 : -v, (int4)(7, 7, -3, -4));
    SAME(v > 2 ? 1.f : 2.f, (float4)(2, 2, 1, 1));
    SAME(z ? v : 5, (int4)(5));
    SAME(v << (int4)(32, 33, 0, 1), (int4)(1, 4, 3, 8));
    SAME((uchar2)(z + 1) << 9, (uchar2)(2));
    SAME((char2)(z + 127) + (char)1, (char2)(-128));
    SAME((int2)(bool)(z + 1), (int2)(-1));
    SAME((float2)z + 1, (float2){1, 1});
    SAME(~v % 3, (int4)(-2, 0, -1, -2));

    v.wx = v.xw;
    v.hi.x += 10;
    v.odd++;
    v[z + 1] *= 2;
    SAME(v, (int4)(4, 6, 13, 2));
    SAME(v.yz = (int2)(8, 9), (int2)(8, 9));
    int3 t = 0;
    t.hi = (int2)(1, 2);
    t.even += 2;
    SAME(t, (int3)(2, 0, 3));

    global int4 *g = (global int4 *)out + 2;
    g->zx = (int2)(5, 6);
    g[0].y--;
    (*g)[z + 3] = 7;
    SAME(*g, (int4)(6, -1, 5, 7));

    int n = 0;
    SAME(next(&n).xxy, (float3)(1, 1, 10));
    CHECK(n == 1 && as_uint(1.f + z) == 0x3f800000 && as_long(v.xy) == 0x800000004);
    SAME(as_int3(v), v.xyz);
    SAME(as_short8(t).s024, (short3)(2, 0, 3));
    SAME(__builtin_shufflevector(v, v + 1, 0, 4), (int2)(4, 5));
    SAME(__builtin_convertvector(v, float4), convert_float4(v));
    gnu w = {1, 2, 3, 0};
    w += w;
    CHECK(w[1] == 4 && w[3] == 0);
}
