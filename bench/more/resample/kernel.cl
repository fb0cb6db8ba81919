// taps is [up][per_phase]; the input has per_phase samples of padding.
__kernel void resample(__global const float2 *in, __global const float *taps, __global float2 *out,
                       uint up, uint down, uint per_phase)
{
    size_t i = get_global_id(0);
    ulong position = (ulong)i * down;
    uint first = position / up;
    uint phase = position % up;
    float2 sum = (float2)(0.0f);
    for (uint k = 0; k < per_phase; k++)
        sum += taps[phase * per_phase + k] * in[first + per_phase - 1 - k];
    out[i] = sum;
}
