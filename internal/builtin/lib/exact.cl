// Functions whose results are exact: rounding, remainders, and the parts of a number.

#pragma for float double

// Adding a full half would carry the number just below 1/2 up to 1.
T round(T x) { return trunc(x + times_sign(PICK(0x1.fffffep-2f, 0x1.fffffffffffffp-2), x)); }

T modf(T x, private T *whole) {
    *whole = trunc(x);
    T rest = fabs(x - *whole);
    return times_sign(fabs(x) == INF ? 0 : rest, x);
}

T fract(T x, private T *whole) {
    *whole = floor(x);
    T rest = at_most(x - *whole, PICK(0x1.fffffep-1f, 0x1.fffffffffffffp-1)), zero = times_sign(0, x);
    return (x == 0) | (fabs(x) == INF) ? zero : rest;
}

static bool is_finite_nonzero(T x) { return (x != 0) & (fabs(x) < INF); }

T frexp(T x, private int *exponent) {
    bool tiny = fabs(x) < MIN_NORMAL;
    U normal = bits(x * (tiny ? INTEGRAL : 1));
    int e = (int)((normal & ~SIGN) >> FRACTION) - (tiny ? BIAS - 1 + FRACTION : BIAS - 1);
    T fraction = from_bits((normal & ~bits(INF)) | bits((T)0.5f));
    *exponent = is_finite_nonzero(x) ? e : 0;
    return is_finite_nonzero(x) ? fraction : x;
}

int ilogb(T x) {
    int e;
    frexp(x, &e);
    int special = x == 0 ? INT_MIN : INT_MAX;
    return is_finite_nonzero(x) ? e - 1 : special;
}

T logb(T x) {
    T e = ilogb(x), special = x == 0 ? -INF : fabs(x);
    return is_finite_nonzero(x) ? e : special;
}

// What to take of n first, if two to the n is out of range. A step down stops short
// by the precision, so that a result that it rounds is then lost altogether.
static int ldexp_step(int n) {
    int down = n < 1 - BIAS ? 2 - BIAS + FRACTION : 0;
    return n > BIAS ? BIAS : down;
}

T ldexp(T x, int n) {
    int first = ldexp_step(n), second = ldexp_step(n - first);
    return x * two_to(first) * two_to(second) * two_to(clamp(n - first - second, 1 - BIAS, BIAS));
}

T fdim(T x, T y) {
    T difference = x - y;
    return x <= y ? 0 : difference;
}

T maxmag(T x, T y) {
    T tie = fmax(x, y);
    tie = fabs(y) > fabs(x) ? y : tie;
    return fabs(x) > fabs(y) ? x : tie;
}

T minmag(T x, T y) {
    T tie = fmin(x, y);
    tie = fabs(y) < fabs(x) ? y : tie;
    return fabs(x) < fabs(y) ? x : tie;
}

// A digit of a quotient: small enough that dividing finds it to within 1, and fits an int.
#define RADIX PICK(0x1p21f, 0x1p30)

// Long division of two magnitudes. It returns the remainder, and gives the last digit.
static T divide_long(T rest, T divisor, private T *digit) {
    *digit = 0;
    bool valid = (rest < INF) & (divisor > 0);
    if (valid & (rest >= divisor)) {
        T place = divisor;
        while (rest >= place * RADIX)
            place *= RADIX;
        do {
            T guess = trunc(rest / place);
            rest = fma(-guess, place, rest);
            *digit = guess - (rest < 0 ? 1 : 0);
            rest += rest < 0 ? place : 0;
            place *= 1 / RADIX;
        } while (place >= divisor);
    }
    return valid ? rest : NAN;
}

T fmod(T x, T y) {
    T digit;
    return times_sign(divide_long(fabs(x), fabs(y), &digit), x);
}

T remquo(T x, T y, private int *quotient) {
    T digit, rest = divide_long(fabs(x), fabs(y), &digit), over = rest - fabs(y);
    int q = (int)digit;
    bool up = (rest > -over) | ((rest == -over) & q);
    q = (q + up) & 127;
    *quotient = has_sign(x) != has_sign(y) ? -q : q;
    return times_sign(up ? over : rest, x);
}

T remainder(T x, T y) {
    int quotient;
    return remquo(x, y, &quotient);
}

#pragma for half

#define bits(x) as_ushort(x)
#define from_bits(n) as_half((U)(n))

T fract(T x, private T *whole) {
    float wide_whole, rest = fract((float)x, &wide_whole);
    *whole = (T)wide_whole;
    return (T)(rest > 0x1.ffcp-1f ? 0x1.ffcp-1f : rest);
}

#pragma for half float double

T nextafter(T x, T y) {
    T next = from_bits(bits(x) + ((x < y) == (x > 0) ? 1 : -1));
    T least = copysign(from_bits(1), y), either = x + y;
    next = x == 0 ? least : next;
    next = x == y ? y : next;
    return (x != x) | (y != y) ? either : next;
}
