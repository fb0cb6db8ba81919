// No composite below 2^32 passes for all three.
__constant uint witnesses[] = {2, 7, 61};

// a * b / 2^32 modulo n, where inverse * n is 1 modulo 2^32.
static uint montgomery(uint a, uint b, uint n, uint inverse)
{
    uint high = mul_hi(a, b), correction = mul_hi(a * b * inverse, n);
    return high - correction + (high < correction ? n : 0);
}

// n is odd and above the largest witness.
static bool is_prime(uint n)
{
    if (n % 3 == 0 || n % 5 == 0 || n % 7 == 0)
        return false;
    // Each Newton step doubles the correct bits, from three.
    uint inverse = n;
    for (int i = 0; i < 4; i++)
        inverse *= 2 - n * inverse;
    const uint one = -n % n, minus_one = n - one;
    const int twos = 31 - clz((n - 1) & (1 - n));

    for (int w = 0; w < 3; w++) {
        uint base = ((ulong)witnesses[w] << 32) % n, x = one;
        for (uint e = (n - 1) >> twos; e != 0; e >>= 1) {
            if (e & 1)
                x = montgomery(x, base, n, inverse);
            base = montgomery(base, base, n, inverse);
        }
        if (x == one)
            continue;
        for (int i = 1; i < twos && x != minus_one; i++)
            x = montgomery(x, x, n, inverse);
        if (x != minus_one)
            return false;
    }
    return true;
}

__kernel void miller_rabin(__global uchar *prime, uint first_odd, uint count)
{
    const uint i = get_global_id(0);
    if (i < count)
        prime[i] = is_prime(first_odd + 2 * i);
}
