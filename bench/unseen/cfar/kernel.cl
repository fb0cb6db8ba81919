static float power(float2 z)
{
    return z.x * z.x + z.y * z.y;
}

// The map is [dopplers][ranges]. Doppler wraps around; range does not, so windows shrink at its ends.
__kernel void cfar(__global const float2 *map, __global float *snr_db, __global uchar *detected,
                   int ranges, int dopplers, int guard, int reach_range, int reach_doppler, float false_alarm)
{
    const int r = get_global_id(0), d = get_global_id(1);
    if (r >= ranges || d >= dopplers)
        return;

    const float cell = power(map[d * ranges + r]);
    const int low = max(r - reach_range, 0), high = min(r + reach_range, ranges - 1);
    float noise = 0.0f;
    int cells = 0;
    bool peak = true;
    for (int i = -reach_doppler; i <= reach_doppler; i++) {
        const int row = (d + i + dopplers) % dopplers;
        for (int j = low; j <= high; j++) {
            const float p = power(map[row * ranges + j]);
            // A target leaks into the guard cells, so they say nothing of the noise.
            if (abs(i) > guard || abs(j - r) > guard) {
                noise += p;
                cells++;
            } else if (p > cell && (i != 0 || j != r)) {
                peak = false;
            }
        }
    }

    const float threshold = noise * (pow(false_alarm, -1.0f / cells) - 1.0f);
    snr_db[d * ranges + r] = 10.0f * log10(cell * cells / noise + 1e-12f);
    detected[d * ranges + r] = peak && cell > threshold;
}
