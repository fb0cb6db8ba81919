#define N 256

float2 cmul(float2 a, float2 b)
{
    return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// Stockham's ordering needs no bit reversal. A group of N / 2 work-items does one transform.
__kernel void fft(__global const float2 *in, __global float2 *out)
{
    __local float2 data[N];
    const int t = get_local_id(0);
    const size_t base = get_group_id(0) * N;

    float2 u = in[base + t];
    float2 v = in[base + t + N / 2];
    for (int p = 1; p < N; p <<= 1) {
        int k = t & (p - 1);
        float c, s = sincos(-M_PI_F * k / p, &c);
        v = cmul(v, (float2)(c, s));

        int j = (t << 1) - k;
        data[j] = u + v;
        data[j + p] = u - v;
        barrier(CLK_LOCAL_MEM_FENCE);
        u = data[t];
        v = data[t + N / 2];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[base + t] = u;
    out[base + t + N / 2] = v;
}
