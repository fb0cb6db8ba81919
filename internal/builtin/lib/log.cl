// Logarithms, powers, and the inverse hyperbolic functions.

#pragma for float double

// Splits x as (1 + f) times two to the *exponent, with 1 + f between the roots of 1/2 and 2,
// and returns f. Where log2(x) is not finite, that is the exponent, and f is harmless.
static T log_split(T x, private T *exponent) {
    T offset = INTEGRAL + BIAS;
    if (bits(x) - bits(MIN_NORMAL) >= bits(INF) - bits(MIN_NORMAL)) {
        // The root is the logarithm of an infinity or a negative number. It is also
        // too dear for the optimiser to run in any case, so this stays a branch.
        T special = -sqrt(x);
        offset = x == 0 ? INF : special;
        offset = (x > 0) & (x < INF) ? INTEGRAL + BIAS + FRACTION : offset;
        x *= INTEGRAL;
    }
    U shifted = bits(x) + (bits((T)1) - bits(SQRT_HALF));
    *exponent = from_bits(shifted >> FRACTION | bits(INTEGRAL)) - offset;
    return from_bits((shifted & (bits(MIN_NORMAL) - 1)) + bits(SQRT_HALF)) - 1;
}

#pragma for float double on avx512

// The same with no branch. For a negative x it is f that is NaN.
static T log_split(T x, private T *exponent) {
    T m = __weft_significand(x), e = __weft_exponent(x), next = e + 1;
    T f = m - 1, f_of_next = fma(m, 0.5f, -1);
    *exponent = m >= 2 * SQRT_HALF ? next : e;
    return m >= 2 * SQRT_HALF ? f_of_next : f;
}

#pragma for float

static T log1p_near_zero(T f) { return fma(log_poly(f) * f, f, f); }

#pragma for double

// A division costs less than the twelve further terms that would replace it.
static T log1p_near_zero(T f) {
    T s = f / (f + 2), square = s * s;
    return fma(s, fma(log_poly(square), square, -f), f); // 2s is f - sf
}

#pragma for float double

T log(T x) {
    T e, f = log_split(x, &e);
    return fma(e, LN2, log1p_near_zero(f));
}

T log2(T x) {
    T e, f = log_split(x, &e);
    return fma(log1p_near_zero(f), LOG2_E, e);
}

T log10(T x) {
    T e, f = log_split(x, &e);
    return fma(e, LOG10_2, fma(log1p_near_zero(f), LOG10_E, e * LOG10_2_LO));
}

T log1p(T x) {
    T sum = 1 + x, e, f = log_split(sum, &e);
    T lost = fmin((x - (sum - 1)) / sum, 1); // NaN only where e decides
    T y = fma(e, LN2, log1p_near_zero(f)) + lost;
    return x == 0 ? x : y;
}

// Beyond this, the square of x swamps 1.
#define SWAMPS PICK(0x1p13f, 0x1p28)

// log1p(near) for small a, otherwise log(2a).
static T log1p_or_twice(T a, T near) {
    T below = a - 1;
    return log1p(a > SWAMPS ? below : near) + (a > SWAMPS ? LN2 : 0);
}

T asinh(T x) {
    T a = fabs(x);
    return times_sign(log1p_or_twice(a, fma(a, a / (1 + sqrt(fma(a, a, 1))), a)), x);
}

T acosh(T x) {
    T t = x - 1, y = log1p_or_twice(x, t + sqrt(fma(t, t, t + t)));
    return x < 1 ? NAN : y;
}

T atanh(T x) {
    T a = fabs(x);
    return times_sign(0.5f * log1p((a + a) / (1 - a)), x);
}

// exp2(y log2(a)). The logarithm is a sum of two numbers, since y magnifies its
// error up to a thousandfold. Names that end in _lo are what rounding left out.
static T pow_of_positive(T a, T y) {
    // log(1 + f) is 2 atanh(s).
    T e, f = log_split(a, &e);
    T inverse = 1 / (f + 2), s = f * inverse;
    T s_lo = fma(-s, f, fma(s, -2, f)) * inverse;

    // h is 3 atanh(s): 3s + s^3 and a small rest.
    T square = s * s, cube = square * s, h = fma(s, 3, cube);
    T h_lo = fma(s, 3, -h) + cube;
    if (sizeof(T) == 8)
        h_lo += fma(fma(s, s, -square), s, fma(square, s, -cube));
    h_lo = fma(fma(square, 3, 3), s_lo, h_lo);
    h_lo = fma(pow_poly(square), cube * square, h_lo);

    T l = fma(h, TWO_THIRDS_LOG2_E, e);
    T l_lo = fma(h_lo, TWO_THIRDS_LOG2_E, fma(h, TWO_THIRDS_LOG2_E_LO, fma(h, TWO_THIRDS_LOG2_E, e - l)));

    return exp2_of_product(y, l, l_lo, fma(h_lo, TWO_THIRDS_LOG2_E, l));
}

// Whether x has a sign, or the power of its magnitude is NaN.
#define is_special(x, power) (bits(times_sign(power, x)) > bits(INF))

static T special_power(T x, T y, T power) {
    T a = fabs(x), result = (a == 1) | (y == 0) ? 1 : power;
    T halved = 0.5f * y, signed_result = times_sign(result, x);
    bool whole = rint(y) == y, odd = whole & (rint(halved) != halved);
    result = odd ? signed_result : result;
    return !whole & (x < 0) & (a < INF) ? NAN : result;
}

T pow(T x, T y) {
    T power = pow_of_positive(fabs(x), y);
    return is_special(x, power) ? special_power(x, y, power) : power;
}

// The cases that pow singles out are NaN here, as the formula has them.
T powr(T x, T y) { return pow_of_positive(x, y); }

// Newton's step doubles the bits that exp2 and log2 give.
T cbrt(T x) {
    T a = fabs(x), y = exp2(log2(a) * (1 / (T)3));
    y = times_sign(fma(a / (y * y) - y, 1 / (T)3, y), x);
    return (a > 0) & (a < INF) ? y : x;
}

#pragma for double

T pown(T x, int n) { return pow(x, (T)n); }

T rootn(T x, int n) {
    T a = fabs(x), y = 1 / (T)n, root = pow_of_positive(a, y);
    T refined = fma(root, fma(-y, n, 1) * y * log(a), root); // for the rounding of y
    root = (root > 0) & (root < INF) ? refined : root;
    T signed_root = times_sign(root, x);
    root = x < 0 ? NAN : root;
    root = n & 1 ? signed_root : root;
    return n == 0 ? NAN : root;
}

#pragma for float

// A float holds n up to 2^24. Past that, the rest of n gives a second factor.
T pown(T x, int n) {
    int rest = n % 256;
    bool exact = abs(n) <= 1 << 24;
    T y = pow(x, (T)(exact ? n : n - rest));
    if (!exact)
        y *= pow(x, (T)rest);
    return y;
}

T rootn(T x, int n) { return (T)rootn((double)x, n); }

T native_powr(T x, T y) { return native_exp2(y * native_log2(x)); }

T relaxed_log(T x) { return native_log(x); }
T relaxed_log2(T x) { return native_log2(x); }
T relaxed_powr(T x, T y) { return exp2(y * native_log2(x)); }

T relaxed_pow(T x, T y) {
    T power = exp2(y * native_log2(fabs(x)));
    return is_special(x, power) ? special_power(x, y, power) : power;
}

#pragma for float on ptx

T native_log2(T x) { return __weft_log2est(x); }
T native_log(T x) { return __weft_log2est(x) * LN2; }
T native_log10(T x) { return __weft_log2est(x) * LOG10_2; }
