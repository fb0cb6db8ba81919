// Echoes are [elements][samples]. Lengths are in samples of travel, and the array
// lies along z = 0 from x = 0.
__kernel void beamform(__global const float *echoes, __global float *image, int width, int depth,
                       int elements, int samples, float pitch, float dx, float dz, float f_number)
{
    const int column = get_global_id(0), row = get_global_id(1);
    if (column >= width || row >= depth)
        return;
    const float x = column * dx, z = (row + 1) * dz;
    // The aperture grows with depth to keep the resolution even.
    const float reach = 0.5f * z / f_number + pitch;

    float sum = 0.0f;
    for (int e = 0; e < elements; e++) {
        float across = x - e * pitch;
        if (fabs(across) >= reach)
            continue;
        // Straight down with the plane wave, then back to the element.
        float delay = z + sqrt(across * across + z * z);
        int n = (int)delay;
        if (n + 1 >= samples)
            continue;
        __global const float *echo = echoes + e * samples + n;
        float hann = 0.5f + 0.5f * cos(M_PI_F * across / reach);
        sum += hann * mix(echo[0], echo[1], delay - n);
    }
    image[row * width + column] = sum;
}
