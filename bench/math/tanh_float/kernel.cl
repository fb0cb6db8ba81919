kernel void tanh_sum(global const float *in, global float *out, int n) {
    float x = in[get_global_id(0)], sum = 0;
    for (int i = 0; i < n; i++, x += 0.0625f) sum += tanh(x);
    out[get_global_id(0)] = sum;
}
