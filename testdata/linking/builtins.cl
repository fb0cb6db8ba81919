// Builtins of each family, whose names and argument passing differ by target. out has 64 ints for each of 4 work-items.
constant short table[8] = {3, -1, 4, 15, -9, 2, 6, 50};

#define put(x) out[n++] = (int)(x)

kernel void test(global int *rows) {
    local int tile[4], count;
    local uint least;
    int i = get_global_id(0), n = 0;
    global int *out = rows + 64 * i;
    float x = 1.75f * i - 2.5f, whole;
    char4 c = (char4)(-128, 100, -3, 7) + (char)i;
    uchar8 u = (uchar8)(200, 1, 2, 3, 4, 5, 6, 255) - (uchar)i;

    put(get_local_id(0) + 10 * get_local_size(0) + 100 * get_num_groups(0) + 1000 * get_work_dim() + get_global_offset(1));
    put(get_global_size(i & 3) + 10 * get_group_id(0));
    put(as_int(abs(c)));
    put(as_int(add_sat(c, c)));
    put(as_int(max(c, (char)5)));
    put(as_int(min(u, u.s76543210).lo));
    put(as_int(clamp(u, (uchar)3, (uchar)199).hi));
    put(as_int(popcount(u).hi));
    put(as_short(clz(c.xw)));
    put(rotate(c.xyz, c.zyx).z);
    put(mul_hi(-7 - i, 1 << 30));
    put(mul_hi(0xfffffff0u - i, 9u));
    put(upsample(c.x, u.s0));
    put(as_int(hadd(u.lo, u.hi)));
    put(abs_diff(c.x, c.y));
    put(as_int(convert_uchar4_sat(c)));
    put(as_int(convert_char4_sat(u.lo)));
    put(as_int(convert_short2_sat_rtp((float2)(x, 1e9f))));
    put(convert_uint_rtn(x + 9.0f));
    put(as_int(convert_float_rtz(0x7fffffff - i)));
    put(as_int(convert_float_rtp(0xffffff01u + i)));
    put(as_int(convert_float_rtn(0.1 + i)));
    put(convert_int8(u).s7);
    put(convert_float8(u).s0);
    put(4 * fract(x, &whole) + 100 * whole);
    put(8 * fmax((float2)(x, -x), 0.5f).y);
    put(8 * clamp(x, -1.0f, 1.0f));
    put(8 * mix((float3)(x), (float3)(1, 2, 3), 0.25f).z);
    put(8 * dot((float2)(x, 1), (float2)(2, x)));
    put(fabs((double4)(x, 1, 2, 3)).x * 4);
    put(sqrt((float16)(i * i)).sf);
    put(isnan(x / (i - 1) * 0) + 2 * isless(x, 0.0f) + 4 * signbit(x) + 8 * isinf(x / (i - 1)));
    put(isgreater((float2)(x, 1), (float2)(0, 2)).x);
    put(isnormal((double2)(x, 0)).x);
    put(any(c) + 2 * all(c));
    put(as_int(select(c, -c, c)));
    put(as_int(shuffle(c, (uchar4)(3, 2, 1, i))));
    put(as_int(vload2(i, table)));
    vstore2((int2)(i, -i), 0, out + n), n += 2;
    vstore_half_rtp(x / 3, 0, (global half *)(out + n++));
    vstore_half2((float2)(x, 0.1f), 0, (global half *)(out + n++));
    put(8 * vload_half2(0, (global half *)(out + n - 1)).x);
    put(8 * vload_half(0, (global half *)(out + n - 2)));

    if (i == 0)
        count = 5, least = 9;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&count, i), atomic_inc(&count), atomic_min(&least, 2u - i);
    atomic_max(out + n, -5), atomic_cmpxchg(out + n, 0, 7 + i), atomic_cmpxchg(out + n, 0, 1), atomic_dec(out + n++);
    atomic_xchg(out + n, 12), atomic_xor(out + n, i), atomic_sub(out + n++, 2);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    barrier(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);
    event_t copied = async_work_group_strided_copy(tile, rows + 2, 4, 64, 0);
    wait_group_events(1, &copied);
    put(count + 100 * least);
    put(tile[3 - i]);
}
