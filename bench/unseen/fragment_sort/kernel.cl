#define MAX_LAYERS 16

typedef struct {
    uint depth;
    uchar4 colour;
} Fragment;

// The rasteriser leaves each pixel's fragments together, in any order. Those past MAX_LAYERS are dropped.
__kernel void fragment_sort(__global const Fragment *fragments, __global const int *first,
                            __global const uchar4 *background, __global uchar4 *frame, int width, int height)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    const int pixel = y * width + x;
    const int begin = first[pixel], n = min(first[pixel + 1] - begin, MAX_LAYERS);

    Fragment layers[MAX_LAYERS];
    for (int i = 0; i < n; i++) {
        const Fragment f = fragments[begin + i];
        int j = i;
        while (j > 0 && layers[j - 1].depth > f.depth) {
            layers[j] = layers[j - 1];
            j--;
        }
        layers[j] = f;
    }

    // Going front to back allows stopping once nothing more shows through.
    float3 colour = 0.0f;
    float clear = 1.0f;
    for (int i = 0; i < n && clear > 0.001f; i++) {
        const float4 c = convert_float4(layers[i].colour);
        const float alpha = c.w * (1.0f / 255.0f);
        colour += clear * alpha * c.xyz;
        clear *= 1.0f - alpha;
    }
    colour += clear * convert_float3(background[pixel].xyz);
    frame[pixel] = convert_uchar4_sat_rte((float4)(colour, 255.0f));
}
