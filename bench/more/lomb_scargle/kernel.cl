// A sample is (time, value). The values of a series have had their mean removed.
__kernel void lomb_scargle(__global const float2 *samples, __global const uint *first_sample,
                           __global float *power, uint num_frequencies, uint num_series,
                           float lowest, float spacing)
{
    const size_t f = get_global_id(0), series = get_global_id(1);
    if (f >= num_frequencies || series >= num_series)
        return;

    const float omega = 2.0f * M_PI_F * (lowest + f * spacing);
    const size_t begin = first_sample[series], end = first_sample[series + 1];
    float yc = 0.0f, ys = 0.0f, cc = 0.0f, ss = 0.0f, cs = 0.0f, yy = 0.0f;
    for (size_t i = begin; i < end; i++) {
        float2 sample = samples[i];
        float c, s = sincos(omega * sample.x, &c);
        yc += sample.y * c;
        ys += sample.y * s;
        cc += c * c;
        ss += s * s;
        cs += c * s;
        yy += sample.y * sample.y;
    }

    // Rotating the sums applies the time offset without a second pass over the samples.
    float angle = 0.5f * atan2(2.0f * cs, cc - ss);
    float c = cos(angle), s = sin(angle);
    float even = c * yc + s * ys, odd = c * ys - s * yc;
    float even_norm = c * c * cc + 2.0f * c * s * cs + s * s * ss;
    float odd_norm = c * c * ss - 2.0f * c * s * cs + s * s * cc;

    // With very few samples a norm can vanish.
    const float least = 0.01f;
    power[series * num_frequencies + f] =
        (even * even / fmax(even_norm, least) + odd * odd / fmax(odd_norm, least)) / fmax(yy, least);
}
