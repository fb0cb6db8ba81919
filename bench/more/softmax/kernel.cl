__kernel void softmax(__global const float *in, __global float *out, __local float *scratch, int cols)
{
    const size_t lid = get_local_id(0);
    const size_t size = get_local_size(0);
    in += get_group_id(0) * cols;
    out += get_group_id(0) * cols;

    float top = -FLT_MAX;
    for (int c = lid; c < cols; c += size)
        top = fmax(top, in[c]);
    scratch[lid] = top;
    for (size_t s = size / 2; s > 0; s /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < s)
            scratch[lid] = fmax(scratch[lid], scratch[lid + s]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    top = scratch[0];
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0.0f;
    for (int c = lid; c < cols; c += size) {
        out[c] = exp(in[c] - top);
        sum += out[c];
    }
    scratch[lid] = sum;
    for (size_t s = size / 2; s > 0; s /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < s)
            scratch[lid] += scratch[lid + s];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int c = lid; c < cols; c += size)
        out[c] /= scratch[0];
}
