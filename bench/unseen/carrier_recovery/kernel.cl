static float2 derotate(float2 z, float phase)
{
    float c;
    const float s = sincos(phase, &c);
    return (float2)(z.x * c + z.y * s, z.y * c - z.x * s);
}

// Samples are [samples][channels]. A channel's state is its phase, frequency, gain and lock level,
// and carries over to the next block.
__kernel void carrier_recovery(__global const short2 *in, __global float2 *out, __global float4 *state,
                               uint channels, uint samples, float bandwidth, float gain_rate)
{
    const size_t c = get_global_id(0);
    if (c >= channels)
        return;

    // A second-order loop with a damping of 1 / sqrt(2).
    const float scale = 4.0f * bandwidth / (1.0f + M_SQRT2_F * bandwidth + bandwidth * bandwidth);
    const float alpha = scale * M_SQRT1_2_F, beta = scale * bandwidth;

    const float4 saved = state[c];
    float phase = saved.x, frequency = saved.y, gain = saved.z, lock = saved.w;
    for (size_t t = 0; t < samples; t++) {
        const float2 raw = convert_float2(in[t * channels + c]) / 32768.0f;
        const float2 z = derotate(raw * gain, phase);
        out[t * channels + c] = z;
        gain += gain_rate * (1.0f - length(z));
        lock = mix(lock, z.x * z.x - z.y * z.y, 0.05f);

        const float error = clamp(z.x * z.y, -1.0f, 1.0f);
        frequency = clamp(frequency + beta * error, -0.5f, 0.5f);
        phase += frequency + alpha * error;
        if (phase > M_PI_F)
            phase -= 2.0f * M_PI_F;
        else if (phase < -M_PI_F)
            phase += 2.0f * M_PI_F;
    }
    state[c] = (float4)(phase, frequency, gain, lock);
}
