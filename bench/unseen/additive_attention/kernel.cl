#define GROUP 64

// Queries and keys are already projected. Keys are [batch][hidden][tokens] and values [batch][tokens][width],
// so both phases read adjacent addresses. A group serves one query; weights has room for tokens floats.
__kernel void additive_attention(__global const float *queries, __global const float *keys,
                                 __global const float *values, __constant float *projection,
                                 __global const int *lengths, __global float *context, __local float *weights,
                                 int tokens, int hidden, int width)
{
    __local float partial[GROUP];
    const size_t t = get_local_id(0), sequence = get_group_id(1);
    const size_t row = sequence * get_num_groups(0) + get_group_id(0);
    const int live = lengths[sequence];
    queries += row * hidden;
    keys += sequence * hidden * tokens;
    values += sequence * tokens * width;

    // tanh bounds the scores, so the softmax need not subtract their maximum.
    float sum = 0.0f;
    for (size_t i = t; i < live; i += GROUP) {
        float score = 0.0f;
        for (int h = 0; h < hidden; h++)
            score += projection[h] * tanh(queries[h] + keys[h * tokens + i]);
        weights[i] = exp(score);
        sum += weights[i];
    }
    partial[t] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (size_t step = GROUP / 2; step > 0; step /= 2) {
        if (t < step)
            partial[t] += partial[t + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    const float norm = 1.0f / partial[0];
    for (size_t d = t; d < width; d += GROUP) {
        float mixed = 0.0f;
        for (int i = 0; i < live; i++)
            mixed += weights[i] * values[i * width + d];
        context[row * width + d] = mixed * norm;
    }
}
