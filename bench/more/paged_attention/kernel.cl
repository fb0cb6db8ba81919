#define DIM 64
#define PAGE 16
#define MAX_TOKENS 512

// The caches are [page][kv_heads][PAGE][DIM]. The group has DIM work-items.
__kernel void paged_attention(__global const float4 *query, __global const float4 *keys,
                              __global const float *values, __global const int *pages,
                              __global const int *lengths, __global float *out, int kv_heads)
{
    __local float score[MAX_TOKENS], partial[DIM];
    const int t = get_local_id(0), head = get_group_id(0), heads = get_num_groups(0);
    const int sequence = get_group_id(1), tokens = lengths[sequence];
    const int kv = head / (heads / kv_heads);
    query += (sequence * heads + head) * (DIM / 4);
    pages += sequence * (MAX_TOKENS / PAGE);

    float top = -FLT_MAX;
    for (int i = t; i < tokens; i += DIM) {
        int row = (pages[i / PAGE] * kv_heads + kv) * PAGE + i % PAGE;
        float s = 0.0f;
        for (int d = 0; d < DIM / 4; d++)
            s += dot(query[d], keys[row * (DIM / 4) + d]);
        score[i] = s * rsqrt((float)DIM);
        top = fmax(top, score[i]);
    }
    partial[t] = top;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = DIM / 2; step > 0; step >>= 1) {
        if (t < step)
            partial[t] = fmax(partial[t], partial[t + step]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = t; i < tokens; i += DIM)
        score[i] = exp(score[i] - partial[0]);
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0.0f, total = 0.0f;
    for (int i = 0; i < tokens; i++) {
        int row = (pages[i / PAGE] * kv_heads + kv) * PAGE + i % PAGE;
        sum += score[i] * values[row * DIM + t];
        total += score[i];
    }
    out[(sequence * heads + head) * DIM + t] = sum / total;
}
