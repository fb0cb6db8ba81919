// Each tree is a full binary heap of `depth` levels below the root. `value` is the
// threshold of a split or the score of a leaf; a negative feature marks an early leaf.
static float leaf_score(__global const short *feature, __global const float *value,
                        __global const float *sample, int depth)
{
    int node = 0;
    for (int level = 0; level < depth && feature[node] >= 0; level++)
        node = 2 * node + (sample[feature[node]] < value[node] ? 1 : 2);
    return value[node];
}

__kernel void boosted_trees(__global const float *samples, __global const short *feature,
                            __global const float *value, __global float *probability, uint count,
                            int features, int trees, int depth, float learning_rate)
{
    const size_t i = get_global_id(0);
    if (i >= count)
        return;
    const int nodes = (2 << depth) - 1;

    float margin = 0.0f;
    for (int t = 0; t < trees; t++)
        margin += leaf_score(feature + t * nodes, value + t * nodes, samples + i * features, depth);
    probability[i] = 1.0f / (1.0f + exp(-learning_rate * margin));
}
