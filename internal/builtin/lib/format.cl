// What the other files know of the floating-point formats.
//
// In every definition T is the type that it is compiled for, and I and U are the
// integers as wide. If the first parameter is a V, that is a vector of N lanes of T,
// or T itself for one; other functions are called once for each lane.
//
// A function named relaxed_ takes the place of the plain one under -cl-fast-relaxed-math.
//
// Work-items run in the lanes of vectors, so the usual path of a function has
// selects and no branches, and reads no table. An `if` marks a rare case, which is
// skipped unless some lane takes it. Integers as wide as a double are only added,
// masked and shifted logically, since AVX2 can do little else with them.

#pragma for float

#define PICK(single, twice) (single)
#define bits(x) as_uint(x)
#define from_bits(n) as_float((U)(n))

#pragma for double

#define PICK(single, twice) (twice)
#define bits(x) as_ulong(x)
#define from_bits(n) as_double((U)(n))

#pragma for float double

#define FRACTION PICK(23, 52)
#define BIAS PICK(127, 1023)
#define SIGN PICK(0x80000000u, 0x8000000000000000ul)
#define MIN_NORMAL PICK(0x1p-126f, 0x1p-1022)
#define INF ((T)INFINITY)

// From here on every number is an integer. It also makes a subnormal normal.
#define INTEGRAL PICK(0x1p23f, 0x1p52)

// Adding this rounds a small number to an integer, which then lies in the low bits.
#define ROUNDER PICK(0x1.8p23f, 0x1.8p52)

// Beside 1, anything smaller is lost.
#define NEGLIGIBLE PICK(0x1p-26f, 0x1p-55)

// Two to the n, within the normal range.
#define two_to(n) from_bits((U)((n) + BIAS) << FRACTION)

// These builtins are single operations, whose operands all take the type of the first.
// Naming the operations spares resolving overloads.
#define fma __weft_fma
#define fmin __weft_fmin
#define fmax __weft_fmax
#define fabs __weft_fabs
#define sqrt __weft_sqrt
#define rint __weft_rint
#define trunc __weft_ftrunc
#define floor __weft_floor

// Unlike fmin and fmax, these keep a NaN.
static T at_most(T x, T limit) { return limit < x ? limit : x; }
static T at_least(T x, T limit) { return limit > x ? limit : x; }
static T within(T x, T limit) { return at_least(at_most(x, limit), -limit); }

// x, negated if the sign of y is set.
static T times_sign(T x, T y) { return from_bits(bits(x) ^ (bits(y) & SIGN)); }

#define has_sign(x) ((I)bits(x) < 0)
