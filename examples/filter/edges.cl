// edges is Sobel's filter on each colour: bright where the picture changes fastest.
kernel void edges(global const uchar4 *in, global uchar4 *out, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    float4 across = 0, down = 0;
    for (int j = -1; j <= 1; j++) {
        for (int i = -1; i <= 1; i++) {
            float4 pixel = convert_float4(in[clamp(y + j, 0, height - 1) * width + clamp(x + i, 0, width - 1)]);
            across += pixel * (i * (2 - j * j));
            down += pixel * (j * (2 - i * i));
        }
    }
    uchar4 strength = convert_uchar4_sat_rte(sqrt(across * across + down * down));
    out[y * width + x] = (uchar4)(strength.xyz, 255);
}
