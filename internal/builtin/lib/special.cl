// The error and gamma functions.

#pragma for float double

// One formula serves from zero to where the result is 1.
T erf(T x) {
    T a = at_most(fabs(x), PICK(4.0f, 6.0));
    return times_sign(fabs(scaled_expm1(a * erf_poly(a), 0, 1)), x);
}

T erfc(T x) {
    T a = at_most(fabs(x), PICK(10.3f, 27.5)), square = a * a;
    T inverse = 1 / (a + 3), factor = erfc_poly((a - 3) * inverse) * inverse;
    T y = scaled_exp(-square, fma(-a, a, square), factor, 0), mirrored = 2 - y;
    y = x < 0 ? mirrored : y;
    return a < NEGLIGIBLE ? 1 : y;
}

#pragma for double

// From here on Stirling's series is exact enough. Below it, factorials are exact.
#define STIRLING 24

// lgamma(a) - (a - 1/2) log(a) + a - log(2 pi) / 2.
static T stirling_rest(T a) {
    T w = 1 / a, square = w * w;
    return w * fma(fma(fma(fma(1.0 / 1188, square, -1.0 / 1680), square, 1.0 / 1260), square, -1.0 / 360), square, 1.0 / 12);
}

// Steps x to within 1/2 of 1, and returns q where gamma(x) is *product / (1 + q)
// for x above 1/2, and 1 / (*product (1 + q)) otherwise. No factor is rounded.
static T gamma_steps(T x, private T *product) {
    T n = x == 0.5 ? 0 : floor(x + 0.5), r = x - n;
    T factor = x > 0.5 ? x - 1 : x, step = x > 0.5 ? -1 : 1;
    *product = 1;
    for (T left = fabs(n - 1); left > 0; left--) {
        *product *= factor;
        factor += step;
    }
    return r * gamma_poly(r);
}

// What remains when gamma(-a) is divided out of it: -pi / (a sin(pi a)) is gamma(a) gamma(-a).
static T reflection(T a) { return -PI / (a * sinpi(a)); }

static bool is_pole(T x) { return (x <= 0) & (floor(x) == x); }

T tgamma(T x) {
    T a = at_most(fabs(x), 200), y;
    if (a < STIRLING) {
        T product, q = gamma_steps(x, &product);
        y = x > 0.5 ? product / (1 + q) : 1 / fma(product, q, product);
    } else {
        // gamma(a) is rest times root, which would overflow before gamma(-a) underflows.
        T root = pow_of_positive(a, fma(a, 0.5, -0.25));
        T rest = root * scaled_exp(-a, stirling_rest(a), SQRT_2PI, 0);
        y = x > 0 ? rest * root : reflection(fabs(x)) / rest / root;
        y = x < -200 ? times_sign(0, y) : y;
    }
    return is_pole(x) ? (x == 0 ? 1 / x : NAN) : y;
}

T lgamma_r(T x, private int *sign) {
    T a = fabs(x), y;
    if (a < STIRLING) {
        T product, q = gamma_steps(x, &product), l = log(fabs(product));
        y = (x > 0.5 ? l : -l) - log1p(q) + 0;
    } else {
        y = fma(a - 0.5, log(a) - 1, stirling_rest(a) + (LN_SQRT_2PI - 0.5));
        if (x < 0)
            y = log(fabs(reflection(a))) - y;
    }
    T halved = 0.5 * floor(x);
    *sign = (x < 0) & (rint(halved) != halved) ? -1 : 1;
    *sign = is_pole(x) | (x != x) ? 0 : *sign;
    return is_pole(x) | (a == INF) ? INF : y;
}

#pragma for float

T tgamma(T x) { return (T)tgamma((double)x); }
T lgamma_r(T x, private int *sign) { return (T)lgamma_r((double)x, sign); }

#pragma for float double

T lgamma(T x) {
    int sign;
    return lgamma_r(x, &sign);
}
