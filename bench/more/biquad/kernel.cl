#define STAGES 4

typedef struct {
    float b0, b1, b2, a1, a2;
} Section;

__kernel void biquad(__global const short *in, __global float *out, __constant Section *sections,
                     int channels, int samples)
{
    const int c = get_global_id(0);
    if (c >= channels)
        return;
    float z1[STAGES] = {0}, z2[STAGES] = {0};
    for (int t = 0; t < samples; t++) {
        float x = in[t * channels + c] * (1.0f / 32768.0f);
        #pragma unroll
        for (int s = 0; s < STAGES; s++) {
            Section f = sections[s];
            float y = mad(f.b0, x, z1[s]);
            z1[s] = f.b1 * x - f.a1 * y + z2[s];
            z2[s] = f.b2 * x - f.a2 * y;
            x = y;
        }
        out[t * channels + c] = x;
    }
}
