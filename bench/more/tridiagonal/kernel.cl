// Arrays are [unknowns][systems], so neighbouring work-items read neighbouring words.
// The diagonal must dominate, as there is no pivoting. The solution replaces `rhs`,
// and `upper` is overwritten.
__kernel void tridiagonal(__global const double *lower, __global const double *diagonal,
                          __global double *upper, __global double *rhs, uint systems, int unknowns)
{
    size_t at = get_global_id(0);
    if (at >= systems)
        return;

    double c = upper[at] / diagonal[at], x = rhs[at] / diagonal[at];
    upper[at] = c;
    rhs[at] = x;
    for (int i = 1; i < unknowns; i++) {
        at += systems;
        double a = lower[at], inverse = 1.0 / (diagonal[at] - a * c);
        c = upper[at] * inverse;
        x = (rhs[at] - a * x) * inverse;
        upper[at] = c;
        rhs[at] = x;
    }
    for (int i = unknowns - 2; i >= 0; i--) {
        at -= systems;
        x = rhs[at] - upper[at] * x;
        rhs[at] = x;
    }
}
