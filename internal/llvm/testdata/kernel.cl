// A little of everything that shapes clang's output.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

typedef struct node {
    struct node global *next;
    union { int i; float f; } u;
    char tag[3];
    double weight;
} node;
typedef struct { long key; short parts[3]; double weight; } item;
enum mode { SKIP = -1, KEEP = 7 };

constant int primes[40] = {2, 3, 5};
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_FILTER_NEAREST;
global node first = {&first, {1}, "ab", 0.1};

__attribute__((noinline)) static item scaled(item x, half by)
{
    x.weight *= by;
    return x;
}

__attribute__((reqd_work_group_size(8, 4, 1), vec_type_hint(float4)))
kernel void k(global const float4 *restrict in, global item *out, local uint *tile, int n, read_only image2d_t image, item seed)
{
    local float4 copy[8];
    int counts[16] = {0};
    event_t done = async_work_group_copy(copy, in, 8, 0);
    wait_group_events(1, &done);
#pragma unroll 2
    for (int i = 0; i < n; i++) {
        switch (primes[i % 40]) {
        case SKIP: continue;
        case 3: goto end;
        case KEEP: counts[i & 15] += atomic_inc(tile); break;
        default: seed.weight += dot(copy[i & 7].wzyx, read_imagef(image, nearest, (int2)(i, n)));
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
end:
    __builtin_assume(n > 0);
    out[get_global_id(0)] = scaled(seed, counts[n & 15] + first.next->u.f);
    printf("%d %v4hlf\n", n, in[0] > 1.0f ? in[1] : -in[2]);
}
