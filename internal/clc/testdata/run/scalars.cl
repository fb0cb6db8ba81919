#include "check.h"

IS(int, 2147483647); IS(long, 2147483648); IS(uint, 0x80000000); IS(long, 0x100000000); IS(ulong, 0x8000000000000000);
IS(uint, 1u); IS(ulong, 1Ul); IS(ulong, 4294967296u); IS(int, 'a'); IS(double, 1.); IS(float, .5f); IS(half, 1.0h);
IS(int, (char)1 + (uchar)1); IS(uint, 1 + 1u); IS(long, 1u + 1L); IS(float, 1ul + 1.f); IS(half, 1 + 1.h); IS(float, 1.h * 1.f);
IS(int, (short)1 << 1L); IS(int, 1.0 < 2.0); IS(int, !1.0); IS(int, -(uchar)1); IS(double, 1 ? 1 : 1.0); IS(ulong, sizeof 1);

enum colour { RED, GREEN = 5, BLUE, };
enum sign { MINUS = -1 };
typedef enum __attribute__((packed)) { SMALL = 200 } small;

int bump(int *p) { return ++*p; }
float sum(float a, float b, float c) { return a * b + c; }
float unfused(float a, float b, float c) {
#pragma OPENCL FP_CONTRACT OFF
    return a * b + c;
}

kernel void test(global int *out) {
    int z = ZERO, one = z + 1;
    CHECK(0777 == 511 && 0b101 == 5 && 0x1.8p1f == 3 && 1e+2 == 100 && '\377' == -1 && '\x41' == 'A' && 'ab' == 0x6162);
    CHECK((one << 33) == 2 && (1 << (z + 33)) == 2 && ((long)one << 65) == 2 && (-8 >> (z + 33)) == -4);
    CHECK(((uchar)one << 8) == 256 && (0x80000000 >> (z + 31)) == 1);
    CHECK(-7 / (z + 2) == -3 && -7 % (z + 2) == -1 && -7u / (z + 2) == 0x7ffffffc && !(z - 1 < 1u));
    CHECK((char)(z + 200) == -56 && (uchar)(z - 1) == 255 && (long)(uint)(z - 1) == 0xffffffffL && (ulong)(z - 1) == ULONG_MAX);
    CHECK((int)(z - 2.9f) == -2 && (uint)(z + 3e9) == 3000000000u && (float)(uint)(z - 1) == 4294967296.f);
    CHECK((bool)(z + 256) && (bool)(z + 0.5f) && (float)(bool)one == 1 && (half)(z + 2049) == 2048);
    float nan = NAN + z;
    CHECK(nan != nan && !(nan < 1) && !(nan >= 1) && nan && !!nan && INFINITY > FLT_MAX && as_int(-(float)z) == INT_MIN);
    CHECK(BLUE == 6 && (enum colour)-1 > 0 && (enum sign)-1 < 0 && sizeof(small) == 1);

    char c = 127;
    c++;
    CHECK(c == -128 && (c -= 1) == 127 && (c /= -0.5f * 4) == -63 && (c >>= 1) == -32);
    bool b = false;
    b++, b++;
    CHECK(b == 1 && (b += 2) == 1 && b-- == 1 && !b && (b |= 4) == 1);
    uchar u = 250;
    u += 10;
    CHECK(u == 4 && u-- == 4 && --u == 2 && ~u == -3);
    int n = 0;
    CHECK((z && bump(&n)) == 0 && (one || bump(&n)) == 1 && n == 0 && (one && bump(&n)) && n == 1);
    n += bump(&n);
    CHECK(n == 4 && (bump(&n) ?: 9) == 5 && (z ?: 9) == 9 && (n = 1, n + 1) == 2 && (z ? 1 / z : 3) == 3);
    z ? (void)0 : (void)bump(&n);
    CHECK(n == 2 && sizeof(bump(&n)) == 4 && n == 2);

    float e = 1 + 0x1p-12f + z;
    CHECK(unfused(e, e, -1) == 0x1p-11f && 2 - e * 2 == -0x1p-11f && -(e * 2) - 1 == -3 - 0x1p-11f && sum(2, 3, 4) == 10);
    CHECK(M_PI_F == (float)M_PI && M_SQRT1_2_F == 0x1.6a09e6p-1f && HALF_MAX == 65504 && DBL_EPSILON == 0x1p-52);

    CHECK(__builtin_clz(one) == 31 && __builtin_ctzl(one << 4) == 4 && __builtin_popcount(z - 1) == 32 && __builtin_ffs(z + 8) == 4);
    CHECK(__builtin_bswap32(z + 0x01020304) == 0x04030201 && __builtin_rotateright32(one, 1) == 1u << 31 && __builtin_abs(z - 3) == 3);
    CHECK(__builtin_expect(one, 1) && __builtin_fabsf(z - 2) == 2 && __builtin_constant_p(1 + 2) && __builtin_choose_expr(0, 1, 2) == 2);
    CHECK(!__builtin_add_overflow(one, one, &n) && n == 2);
}
