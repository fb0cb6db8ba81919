#define GAIN 1.230174105f

// Adds to every other sample a share of its two neighbours, mirrored at the ends.
void lift(__local float *x, int n, int parity, float share)
{
    for (int i = 2 * get_local_id(0) + parity; i < n; i += 2 * get_local_size(0)) {
        float left = x[i > 0 ? i - 1 : 1];
        float right = x[i + 1 < n ? i + 1 : n - 2];
        x[i] += share * (left + right);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// Each trace becomes its coarsest approximation, then its details from coarse to fine.
__kernel void wavelet(__global float *traces, __local float *x, __local float *coarse,
                      int length, int levels)
{
    const int t = get_local_id(0), threads = get_local_size(0);
    __global float *trace = traces + get_group_id(0) * length;
    for (int i = t; i < length; i += threads)
        x[i] = trace[i];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    int n = length;
    for (int level = 0; level < levels && n > 1; level++) {
        lift(x, n, 1, -1.586134342f);
        lift(x, n, 0, -0.052980119f);
        lift(x, n, 1, 0.882911076f);
        lift(x, n, 0, 0.443506852f);

        const int evens = (n + 1) / 2;
        for (int i = t; i < evens; i += threads) {
            coarse[i] = x[2 * i] * (1.0f / GAIN);
            if (2 * i + 1 < n)
                trace[evens + i] = x[2 * i + 1] * GAIN;
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        __local float *spare = x;
        x = coarse;
        coarse = spare;
        n = evens;
    }
    for (int i = t; i < n; i += threads)
        trace[i] = x[i];
}
