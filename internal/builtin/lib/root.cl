// Reciprocals, roots, and the geometry of vectors.

#pragma for float double

T rsqrt(T x) { return 1 / sqrt(x); }

// rsqrt, for an x that is positive, normal and finite.
static T rsqrt_of_normal(T x) { return rsqrt(x); }

#pragma for float

T recip(T x) { return 1 / x; }
T divide(T x, T y) { return x / y; }

#pragma for float on cpu

// With e = 1 - x y^2, the root is y (1 + e/2 + 3e^2/8 + ...).
static T refine_rsqrt(T y, T e) { return fma(y * e, fma(e, 0.375f, 0.5f), y); }

T rsqrt(T x) {
    bool tiny = x < MIN_NORMAL;
    return rsqrt_unless_subnormal(x * (tiny ? 0x1p24f : 1)) * (tiny ? 0x1p12f : 1);
}

#pragma for float on avx512

static T refine_rsqrt(T y, T e) { return fma(0.5f * y, e, y); }

T rsqrt(T x) { return rsqrt_unless_subnormal(x); }

#pragma for float on cpu avx512

static T rsqrt_of_normal(T x) {
    T y = __weft_rsqrtest(x);
    return refine_rsqrt(y, fma(-(x * y), y, 1));
}

// For zero and infinity the estimate is right and its error is NaN, which fmin replaces.
static T rsqrt_unless_subnormal(T x) {
    T y = __weft_rsqrtest(x);
    return refine_rsqrt(y, fmin(fma(-(x * y), y, 1), 1));
}

T native_rsqrt(T x) { return rsqrt_unless_subnormal(x); }

#pragma for float on ptx

// The estimates are within 2 ulp everywhere.
T rsqrt(T x) { return __weft_rsqrtest(x); }
T native_recip(T x) { return __weft_rcpest(x); }
T native_divide(T x, T y) { return x * __weft_rcpest(y); }

#pragma for float double

// A power of two that brings a magnitude to where its square is safe.
static T safe_scale(T magnitude) {
    T up = magnitude < PICK(0x1p-50f, 0x1p-450) ? PICK(0x1p100f, 0x1p700) : 1;
    return magnitude > PICK(0x1p50f, 0x1p450) ? PICK(0x1p-100f, 0x1p-700) : up;
}

#define inverse_of_power(s) from_bits(2 * bits((T)1) - bits(s))

T hypot(T x, T y) {
    T a = fabs(x), b = fabs(y), s = safe_scale(a + b);
    x *= s;
    y *= s;
    T root = sqrt(fma(x, x, y * y)) * inverse_of_power(s);
    return (a == INF) | (b == INF) ? INF : root;
}

T dot(V a, V b) {
#if N == 1
    return a * b;
#elif N == 2
    return fma(a.y, b.y, a.x * b.x);
#elif N == 3
    return fma(a.z, b.z, fma(a.y, b.y, a.x * b.x));
#else
    return fma(a.w, b.w, fma(a.z, b.z, fma(a.y, b.y, a.x * b.x)));
#endif
}

V cross(V a, V b) {
    V c = 0;
    c.x = fma(a.y, b.z, -(a.z * b.y));
    c.y = fma(a.z, b.x, -(a.x * b.z));
    c.z = fma(a.x, b.y, -(a.y * b.x));
    return c;
}

// A sum of squares that is small enough to have lost bits to underflow, or is not finite.
#define SMALL_SQUARE PICK(0x1p-100f, 0x1p-900)
#define is_unsafe(square) (bits(square) - bits(SMALL_SQUARE) >= bits(INF) - bits(SMALL_SQUARE))
#define rescue(square) ((square) < 1 ? PICK(0x1p100f, 0x1p700) : PICK(0x1p-100f, 0x1p-700))

T length(V v) {
    T square = dot(v, v), root = sqrt(square);
    if (is_unsafe(square)) {
        T s = rescue(square);
        root = sqrt(dot(v * s, v * s)) * inverse_of_power(s);
    }
    return root;
}

V normalize(V v) {
    T square = dot(v, v);
    if (is_unsafe(square)) {
        v *= rescue(square);
        // Beside an infinite lane, the finite ones count for nothing.
        V units = copysign(fabs(v) == INF ? (V)1 : (V)0, v);
        v = dot(v, v) == INF ? units : v;
        square = at_least(dot(v, v), MIN_NORMAL);
    }
    return v * rsqrt_of_normal(square);
}

T distance(V a, V b) { return length(a - b); }

#pragma for float

T fast_length(V v) { return sqrt(dot(v, v)); }
T fast_distance(V a, V b) { return fast_length(a - b); }

V fast_normalize(V v) {
    T square = dot(v, v), inverse = rsqrt_of_normal(square);
    return v * (square < MIN_NORMAL ? 1 : inverse);
}
