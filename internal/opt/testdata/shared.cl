// Each function is large enough to be shared, and is called from several places.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define SHARED __attribute__((noinline))
#define STEP(x) x = (x ^ x >> 7) * 0x9e3779b1u + 1;
#define FOUR(x) STEP(x) STEP(x) STEP(x) STEP(x)
#define STIR(x) FOUR(x) FOUR(x) FOUR(x) FOUR(x) FOUR(x)

typedef struct { uchar tag; uint words[5]; float4 v; } Record;

// The callee's changes to its copy must not reach the caller's.
SHARED Record changed(Record r, uint i) {
    STIR(r.words[i % 5])
    r.tag++;
    r.v = r.v.yzwx + 1;
    return r;
}

SHARED uchar3 narrow(bool flag, short s, uchar3 v, half h) {
    uint x = s + v.z + (int)h;
    STIR(x)
    return flag ? v + (uchar)x : v.zyx;
}

SHARED uint misalignment(uint i) {
    char odd[3];
    uint wide[4] __attribute__((aligned(256)));
    for (int k = 0; k < 12; k++)
        odd[k % 3] = wide[k % 4] = k;
    STIR(i)
    volatile size_t address = (size_t)wide;
    return address % 256 * 1000 + wide[i % 4] + odd[i % 3];
}

SHARED void stir(uint *p) { STIR(*p) }

// Work-items take different numbers of calls on their way to each barrier.
SHARED uint exchange(local uint *row, uint x) {
    size_t i = get_local_id(0);
    for (uint n = x % 4; n; n--)
        stir(&x);
    STIR(x)
    row[i] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    x = row[(i + 7) % get_local_size(0)];
    if (x & 1)
        stir(&x);
    barrier(CLK_LOCAL_MEM_FENCE);
    return x;
}

kernel void test(global uint *out) {
    local uint row[20];
    uint id = get_global_id(0), x = exchange(row, id);
    Record a = {1, {id, 2, 3, 4, 5}, (float4)(1, 2, 3, id)}, b = changed(a, id);
    if (id % 3)
        b = changed(changed(b, x), 1);
    for (int i = 0; i < 5; i++)
        x = exchange(row, x + a.words[i] + 3 * b.words[i]);
    uchar3 v = narrow(id & 1, -id, narrow(x & 2, x, (uchar3)(x, 2, id), 1.5h), id);
    out[id] = x + a.tag + b.tag + (uint)b.v.x + v.x + 5 * v.z + misalignment(x) + misalignment(id);
    stir(&out[id]);
}
