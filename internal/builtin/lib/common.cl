// The common functions, and the integer ones that are more than an operation or two.

#pragma for float double

T degrees(T x) { return x * RADIAN; }
T radians(T x) { return x * DEGREE; }
T mix(T x, T y, T a) { return fma(y - x, a, x); }
T step(T edge, T x) { return x < edge ? 0 : 1; }

T smoothstep(T from, T to, T x) {
    T t = fmin(fmax((x - from) / (to - from), 0), 1);
    return t * t * fma(t, -2, 3);
}

T sign(T x) {
    T y = times_sign(x == 0 ? 0 : 1, x);
    return x != x ? 0 : y;
}

#pragma for integers

U abs_diff(T x, T y) { return (U)max(x, y) - (U)min(x, y); }
T hadd(T x, T y) { return (x & y) + ((x ^ y) >> 1); }
T rhadd(T x, T y) { return (x | y) - ((x ^ y) >> 1); }
T mad_hi(T x, T y, T z) { return (U)mul_hi(x, y) + (U)z; }

// The sum has two words. It fits in one if the high word only extends the low.
T mad_sat(T x, T y, T z) {
    const bool is_signed = (T)-1 < 0;
    U product = 1u * (U)x * (U)y, low = product + (U)z;
    T high = (U)mul_hi(x, y) + (low < product) - (z < 0);
    T largest = (U)-1 >> is_signed, limit = largest ^ -(T)(high < 0);
    return high == (T) - ((T)low < 0) ? (T)low : limit;
}

#pragma for int uint

T mad24(T x, T y, T z) { return (U)x * (U)y + (U)z; }

#pragma for char uchar

ushort upsample(T high, U low) { return (U)high << 8 | low; }

#pragma for short ushort

uint upsample(T high, U low) { return (uint)(U)high << 16 | low; }

#pragma for int uint

ulong upsample(T high, U low) { return (ulong)(U)high << 32 | low; }
