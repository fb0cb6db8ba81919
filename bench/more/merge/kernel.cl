#define PER_ITEM 7

__kernel void merge(__global const int *a, __global const int *b, __global int *out, int na, int nb)
{
    int diag = get_global_id(0) * PER_ITEM;
    if (diag >= na + nb)
        return;

    int lo = max(0, diag - nb), hi = min(diag, na);
    while (lo < hi) {
        int mid = (lo + hi) >> 1;
        if (a[mid] <= b[diag - 1 - mid])
            lo = mid + 1;
        else
            hi = mid;
    }

    int i = lo, j = diag - lo;
    for (int k = diag; k < min(diag + PER_ITEM, na + nb); k++) {
        if (j >= nb || (i < na && a[i] <= b[j]))
            out[k] = a[i++];
        else
            out[k] = b[j++];
    }
}
