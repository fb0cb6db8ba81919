// The circular functions and their inverses.

#pragma for float double

// An angle a is split as (n - phase) pi / parts + r, with r at most half a part from zero.
// The integer n is carried as z = ROUNDER + n; only whether it is odd matters.

// Multiplies a by each piece of 1/pi, and sums the exact products modulo 2 in twice
// the precision. Every lane reads the same piece, so nothing is gathered.
static T reduce_huge(T a, T parts, T phase, private T *z) {
    T sum = phase, sum_lo = 0, count = ROUNDER;
    a *= parts * INV_PI_UNIT;
#pragma unroll 1
    for (int i = 0; i < 2 * INV_PI_PIECES; i++) {
        T piece = inv_pi[i >> 1], product = a * piece, product_lo = fma(a, piece, -product);
        T term = i & 1 ? product_lo : product;
        term = fma(rint(0.5f * term), -2, term);

        T rough = sum + term, taken = rough - sum, whole = rint(rough);
        sum_lo += (sum - (rough - taken)) + (term - taken);
        count += whole;
        rough -= whole;
        sum = rough + sum_lo;
        sum_lo -= sum - rough;
    }
    *z = count;
    return fma(sum, PI / parts, fma(sum, PI_LO / parts, sum_lo * (PI / parts)));
}

static T reduce(T a, T parts, T phase, private T *z) {
    T plain = fma(a, INV_PI * parts, ROUNDER), shifted = fma(a, INV_PI * parts, phase) + ROUNDER;
    *z = phase == 0 ? plain : shifted;
    T n = *z - ROUNDER - phase;
    T r = fma(n, -PI_LO2 / parts, fma(n, -PI_LO / parts, fma(n, -PI / parts, a)));
    if (a > PICK(0x1p17f, 0x1p36))
        r = reduce_huge(a, parts, phase, z);
    return r;
}

// A number whose sign is set if z holds an odd integer.
#define sign_if_odd(z) from_bits(bits(z) << (8 * sizeof(T) - 1))

// For r within pi/2 of zero. Rounding must not carry it past 1.
static T sin_near_zero(T r) {
    T square = r * r;
    return within(fma(sin_poly(square), r * square, r), 1);
}

T sin(T x) {
    T z, r = reduce(fabs(x), 1, 0, &z);
    return from_bits(bits(times_sign(sin_near_zero(r), x)) ^ bits(sign_if_odd(z)));
}

T cos(T x) {
    T z, r = reduce(fabs(x), 1, 0.5f, &z);
    return from_bits(bits(sin_near_zero(r)) ^ bits(sign_if_odd(z)));
}

T sincos(T x, private T *cosine) {
    *cosine = cos(x);
    return sin(x);
}

// tan(r), or if the condition holds, tan(r + pi/2); for r within pi/4 of zero.
static T tan_near_zero(T r, bool turned) {
    T square = r * r, t = fma(tan_poly(square), r * square, r), inverse = -1 / t;
    return turned ? inverse : t;
}

T tan(T x) {
    T z, r = reduce(fabs(x), 2, 0, &z);
    return times_sign(tan_near_zero(r, bits(z) & 1), x);
}

// The magnitude of x modulo 2, from -1 to 1.
static T half_turns(T x) {
    T a = fabs(x);
    return fma(rint(0.5f * a), -2, a);
}

static T times_pi(T x) { return fma(x, PI, x * PI_LO); }

T sinpi(T x) {
    T t = half_turns(x), a = fabs(t), rest = 1 - a;
    T y = sin_near_zero(times_pi(rest < a ? rest : a));
    return times_sign(times_sign(y, t) + 0, x); // adding zero makes -0 positive
}

T cospi(T x) { return sin_near_zero(times_pi(0.5f - fabs(half_turns(x)))); }

T tanpi(T x) {
    T t = half_turns(x), n = rint(t + t), r = fma(n, -0.5f, t);
    T y = tan_near_zero(times_pi(r), fabs(n) == 1);
    // At a zero or a pole, the sign is that of the sine times that of the cosine.
    T magnitude = fabs(y), negated = -magnitude;
    T exact = (n < 0) | (n == 2) ? negated : magnitude;
    return times_sign(r == 0 ? exact : y, x);
}

// The inverse functions give their results in a unit of which pi radians are a half_turn.

static T asin_near_zero(T r, T square) { return fma(asin_poly(square), r * square, r); }

// asin(a) up to 1/2, and beyond that acos(a) / 2.
static T folded_asin(T a) {
    T rest = fma(a, -0.5f, 0.5f), root = sqrt(rest), square = a * a;
    return asin_near_zero(a > 0.5f ? root : a, a > 0.5f ? rest : square);
}

static T asin_in(T x, T radian, T half_turn) {
    T a = fabs(x), p = folded_asin(a);
    T near = p * radian, far = fma(p, -2 * radian, half_turn / 2);
    return times_sign(a > 0.5f ? far : near, x);
}

static T acos_in(T x, T radian, T half_turn) {
    T a = fabs(x), p = times_sign(folded_asin(a), x);
    T near = fma(p, -radian, half_turn / 2), far = fma(p, 2 * radian, x < 0 ? half_turn : 0);
    return a > 0.5f ? far : near;
}

static T atan2_in(T y, T x, T radian, T half_turn, T half_turn_lo) {
    T across = fabs(x), up = fabs(y);
    bool steep = up > across;
    T t = (steep ? across : up) / (steep ? up : across), square = t * t;
    T angle = fma(atan_poly(square), t * square, t) * radian;
    T diagonal = up == 0 ? 0 : half_turn / 4;
    angle = up == across ? diagonal : angle;
    T from_vertical = half_turn / 2 - (angle - half_turn_lo / 2);
    angle = steep ? from_vertical : angle;
    T mirrored = half_turn - angle;
    return times_sign(has_sign(x) ? mirrored : angle, y);
}

T asin(T x) { return asin_in(x, 1, PI); }
T acos(T x) { return acos_in(x, 1, PI); }
T atan(T x) { return atan2_in(x, 1, 1, PI, PI_LO); }
T atan2(T y, T x) { return atan2_in(y, x, 1, PI, PI_LO); }
T asinpi(T x) { return asin_in(x, INV_PI, 1); }
T acospi(T x) { return acos_in(x, INV_PI, 1); }
T atanpi(T x) { return atan2_in(x, 1, INV_PI, 1, 0); }
T atan2pi(T y, T x) { return atan2_in(y, x, INV_PI, 1, 0); }

#pragma for float

// sin(x + phase pi), with no care for huge angles.
static T quick_sin(T x, T phase) {
    T z = fma(x, INV_PI, phase) + ROUNDER, n = z - ROUNDER - phase;
    return from_bits(bits(sin_near_zero(fma(n, -PI_LO, fma(n, -PI, x)))) ^ bits(sign_if_odd(z)));
}

T native_sin(T x) { return quick_sin(x, 0); }
T native_cos(T x) { return quick_sin(x, 0.5f); }
T native_tan(T x) { return native_divide(native_sin(x), native_cos(x)); }

T relaxed_sin(T x) { return native_sin(x); }
T relaxed_cos(T x) { return native_cos(x); }
T relaxed_tan(T x) { return native_tan(x); }

#pragma for float on ptx

T native_sin(T x) { return __weft_sinest(x); }
T native_cos(T x) { return __weft_cosest(x); }
