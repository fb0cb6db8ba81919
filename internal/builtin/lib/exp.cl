// Exponentials, and the hyperbolic functions.
//
// The argument is split as n log 2 + r. The integer n is carried as the sum
// z = EXP_ROUNDER + n, whose low bits then hold it with twice the exponent's bias.

#pragma for float double

#define EXP_ROUNDER (ROUNDER + 2 * BIAS)

// Two to this overflows, and to its negation underflows, with room to spare.
#define EXP2_LIMIT PICK(160.0f, 1100.0)

// p times two to the n. Two factors cover subnormal results and overflow, and round once.
static T scale(T p, T z) {
    U both = bits(z), first = both >> 1;
    return p * from_bits(first << FRACTION) * from_bits((both - first) << FRACTION);
}

// x - n log 2.
static T exp_rest(T x, T n) { return fma(n, -LN2_LO, fma(n, -LN2, x)); }

// The functions themselves, for what is left of the argument.
static T exp_near_zero(T r) { return fma(fma(exp_poly(r), r, 1), r, 1); }
static T exp2_near_zero(T r) { return fma(exp2_poly(r), r, 1); }
static T expm1_near_zero(T r) { return fma(exp_poly(r), r * r, r); }

// exp(x + tail) times a factor and two to the shift, for a tiny tail.
static T scaled_exp(T x, T tail, T factor, T shift) {
    x = within(x, EXP2_LIMIT * LN2);
    T z = fma(x, LOG2_E, EXP_ROUNDER + shift);
    return scale(exp_near_zero(exp_rest(x, z - (EXP_ROUNDER + shift)) + tail) * factor, z);
}

// Adding this changes nothing, so it is folded away.
#define NO_TAIL (-(T)0)

T exp(T x) { return scaled_exp(x, NO_TAIL, 1, 0); }

T exp2(T x) {
    x = within(x, EXP2_LIMIT);
    T z = x + EXP_ROUNDER;
    return scale(exp2_near_zero(x - (z - EXP_ROUNDER)), z);
}

T exp10(T x) {
    x = within(x, EXP2_LIMIT * LOG10_2);
    T z = fma(x, LOG2_10, EXP_ROUNDER), n = z - EXP_ROUNDER;
    return scale(exp_near_zero(fma(n, -LOG10_2_LO, fma(n, -LOG10_2, x)) * LN10), z);
}

// expm1(x) times a unit, which is two to the shift; for x where that is far from overflow.
static T scaled_expm1(T x, T shift, T unit) {
    T z = fma(x, LOG2_E, ROUNDER + BIAS + shift);
    T power = from_bits(bits(z) << FRACTION);
    return fma(expm1_near_zero(exp_rest(x, z - (ROUNDER + BIAS + shift))), power, power - unit);
}

// Beyond this, exp(-x) is lost beside 1.
#define SATURATED PICK(20.0f, 40.0)

T expm1(T x) {
    T y = 2 * scaled_expm1(at_most(at_least(x, -SATURATED), PICK(89.0f, 710.0)), -1, 0.5f);
    return fabs(x) < NEGLIGIBLE ? x : y;
}

T sinh(T x) {
    T a = at_most(fabs(x), PICK(89.5f, 710.7));
    T quarter = scaled_expm1(a, -2, 0.25f), t = at_most(quarter, 1 / NEGLIGIBLE);
    T y = fma(quarter, 2, t / fma(t, 2, 0.5f)); // (e + e / (e + 1)) / 2, with e = expm1(a)
    y = times_sign(y, x);
    return a < NEGLIGIBLE ? x : y;
}

T cosh(T x) {
    T y = scaled_exp(fabs(x), NO_TAIL, 1, -1);
    return y + 0.25f / y;
}

T tanh(T x) {
    T a = fabs(x), e = scaled_expm1(at_most(a + a, SATURATED), 0, 1);
    return times_sign(e / (e + 2), x);
}

// exp2(y (l + l_lo)). Infinities make l_lo NaN, so the sum is also given roughly, without that.
static T exp2_of_product(T y, T l, T l_lo, T rough_sum) {
    T rough = y * rough_sum, z = within(rough, EXP2_LIMIT) + EXP_ROUNDER;
    T r = fma(y, l_lo, fma(y, l, EXP_ROUNDER - z));
    return scale(exp2_near_zero(fabs(rough) > EXP2_LIMIT ? 0 : r), z);
}

#pragma for float double on avx512

static T scale(T p, T z) { return __weft_scale(p, z - EXP_ROUNDER); }

// Scaling takes any exponent, and decides the result wherever the rest is not small.
#define tamed(rest) fmax(fmin(rest, 1), -1)

#pragma for float on avx512

static T exp2_of_product(T y, T l, T l_lo, T rough_sum) {
    T n = rint(y * rough_sum);
    return __weft_scale(exp2_near_zero(tamed(fma(y, l_lo, fma(y, l, -n)))), n);
}

T exp2(T x) { return __weft_scale(exp2_near_zero(fmin(x - rint(x), 1)), rint(x)); }
T native_exp2(T x) { return exp2(x); }

#pragma for double on avx512

// Here n is in eighths, and a table in a register spares four terms.
static T exp2_of_product(T y, T l, T l_lo, T rough_sum) {
    T z = fma(y, rough_sum, ROUNDER / 8), n = z - ROUNDER / 8, step = __weft_eighth(z);
    T r = tamed(fma(y, l_lo, fma(y, l, -n)));
    return __weft_scale(fma(eighth_poly(r), r * step, step), n);
}

T exp(T x) { return exp2_of_product(x, LOG2_E, LOG2_E_LO, LOG2_E); }
T exp2(T x) { return exp2_of_product(x, 1, 0, 1); }

#pragma for float

// With one factor, it overflows from 127.5 on, and gives no subnormals.
T native_exp2(T x) {
    x = at_least(at_most(x, BIAS + 1), -BIAS);
    T z = x + (ROUNDER + BIAS);
    return exp2_near_zero(x - (z - (ROUNDER + BIAS))) * from_bits(bits(z) << FRACTION);
}

T native_exp(T x) { return native_exp2(x * LOG2_E); }
T native_exp10(T x) { return native_exp2(x * LOG2_10); }

T relaxed_exp(T x) { return exp2(x * LOG2_E); }
T relaxed_exp10(T x) { return exp2(x * LOG2_10); }

#pragma for float on ptx

// The estimate is within 2 ulp everywhere.
T exp2(T x) { return __weft_exp2est(x); }
T native_exp2(T x) { return __weft_exp2est(x); }
static T exp2_near_zero(T r) { return __weft_exp2est(r); }

T exp(T x) {
    x = within(x, EXP2_LIMIT * LN2);
    T z = fma(x, LOG2_E, EXP_ROUNDER);
    return scale(exp2_near_zero(fma(x, LOG2_E_LO, fma(x, LOG2_E, EXP_ROUNDER - z))), z);
}
