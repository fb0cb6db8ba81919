#define N 5

typedef struct {
    float a[N][N];
    float b[N];
} System;

// Solves (A + damping * I) x = b, reading the lower triangle of A.
__kernel void cholesky(__global const System *systems, __global float *solutions, float damping)
{
    size_t id = get_global_id(0);
    System s = systems[id];

    for (int j = 0; j < N; j++) {
        float d = s.a[j][j] + damping;
        for (int k = 0; k < j; k++)
            d -= s.a[j][k] * s.a[j][k];
        s.a[j][j] = sqrt(d);
        for (int i = j + 1; i < N; i++) {
            float x = s.a[i][j];
            for (int k = 0; k < j; k++)
                x -= s.a[i][k] * s.a[j][k];
            s.a[i][j] = x / s.a[j][j];
        }
    }

    for (int i = 0; i < N; i++) {
        for (int k = 0; k < i; k++)
            s.b[i] -= s.a[i][k] * s.b[k];
        s.b[i] /= s.a[i][i];
    }
    for (int i = N - 1; i >= 0; i--) {
        for (int k = i + 1; k < N; k++)
            s.b[i] -= s.a[k][i] * s.b[k];
        s.b[i] /= s.a[i][i];
        solutions[id * N + i] = s.b[i];
    }
}
