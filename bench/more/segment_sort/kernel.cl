__constant int gaps[] = {10, 4, 1};

__kernel void segment_sort(__global float *keys, __global const int *start, int segments)
{
    int s = get_global_id(0);
    if (s >= segments)
        return;
    __global float *a = keys + start[s];
    int n = start[s + 1] - start[s];
    for (int g = 0; g < 3; g++) {
        int gap = gaps[g];
        for (int i = gap; i < n; i++) {
            float key = a[i];
            int j = i;
            while (j >= gap && a[j - gap] > key) {
                a[j] = a[j - gap];
                j -= gap;
            }
            a[j] = key;
        }
    }
}
