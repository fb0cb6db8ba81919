// Millivolts and milliseconds, with a membrane capacitance of 1.
typedef struct {
    float v, m, h, n;
} Neuron;

// x / (1 - exp(-x)), which has a removable singularity at 0.
static float ramp(float x)
{
    return fabs(x) < 1e-3f ? 1.0f + 0.5f * x : -x / expm1(-x);
}

// The Rush-Larsen step keeps a gate between 0 and 1 for any dt.
static float relax(float gate, float opening, float closing, float dt)
{
    float rate = opening + closing, steady = opening / rate;
    return steady + (gate - steady) * exp(-dt * rate);
}

__kernel void hodgkin_huxley(__global Neuron *neurons, __global const float *stimulus, __global uchar *fired,
                             uint count, int steps, float dt)
{
    const size_t id = get_global_id(0);
    if (id >= count)
        return;

    Neuron c = neurons[id];
    const float injected = stimulus[id];
    uchar spiked = 0;
    for (int step = 0; step < steps; step++) {
        c.m = relax(c.m, ramp((c.v + 40.0f) / 10.0f), 4.0f * exp(-(c.v + 65.0f) / 18.0f), dt);
        c.h = relax(c.h, 0.07f * exp(-(c.v + 65.0f) / 20.0f), 1.0f / (1.0f + exp(-(c.v + 35.0f) / 10.0f)), dt);
        c.n = relax(c.n, 0.1f * ramp((c.v + 55.0f) / 10.0f), 0.125f * exp(-(c.v + 65.0f) / 80.0f), dt);

        float sodium = 120.0f * c.m * c.m * c.m * c.h;
        float potassium = 36.0f * c.n * c.n * c.n * c.n;
        const float leak = 0.3f;
        // Backward Euler, because the voltage is stiff during a spike.
        float drive = injected + 50.0f * sodium - 77.0f * potassium - 54.4f * leak;
        float v = (c.v + dt * drive) / (1.0f + dt * (sodium + potassium + leak));
        if (c.v < 0.0f && v >= 0.0f)
            spiked = 1;
        c.v = v;
    }
    neurons[id] = c;
    fired[id] = spiked;
}
