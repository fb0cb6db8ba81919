kernel void erf_sum(global const double *in, global double *out, int n) {
    double x = in[get_global_id(0)], sum = 0;
    for (int i = 0; i < n; i++, x += 0.0625) sum += erf(x);
    out[get_global_id(0)] = sum;
}
