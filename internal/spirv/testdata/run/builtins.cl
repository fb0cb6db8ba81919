// Builtins whose instructions differ from them in sign, shape or operands.
kernel void test(global int *out) {
  int4 i = vload4(0, out);
  uint4 u = as_uint4(vload4(1, out));
  float4 f = convert_float4_rtz(i) / 1000, whole;
  global int4 *next = (global int4 *)out + 2;
  *next++ = max(i, 5) ^ as_int4(max(u, 5u)) ^ clamp(i, -9, 1 << 30);
  *next++ = as_int4(abs(i) + abs_diff(u, as_uint4(i)) + mul_hi(u, u)) + mul_hi(i, i) + rhadd(i, i.wzyx);
  *next++ = as_int4(fmax(f, 1.0f) + min(f, 2.0f) + step(0.5f, f) + mix(f, -f, 0.25f) + ldexp(f, 3));
  *next++ = as_int4(fract(f, &whole) + whole + dot(f, f) + dot(f.x, f.y));
  *next++ = isless(f, f.yxwz) + isnan(f) + signbit(f) + signbit(f.x) + isgreater(f.x, f.y) + any(i) + all(i) + any(i.x);
  *next++ = convert_int4(convert_uchar4_sat(i)) + convert_int4(convert_short4_sat(u)) + convert_int4_sat(u) + convert_int4_rtp(f);
  *next++ = convert_int4(convert_ushort4_sat(u)) + convert_int4(convert_char4_sat_rte(f)) + convert_int4(convert_long4(u) >> 20);
  *next++ = shuffle(i, u) + shuffle2(i, -i, u) + select(i, ~i, u) + bitselect(i, -i, i.wxyz) + upsample(convert_short4(i), convert_ushort4(u));
  vstore_half4_rtz(f / 1000, 0, (global half *)next);
  vstorea_half3(f.xyz / 999, 1, (global half *)next);
  next[1] = as_int4(vload_half4(0, (global half *)next) + vload_half(1, (global half *)next));
  global int *p = out + 100;
  p[1] = atomic_min(p, -3) + atomic_max((global uint *)p + 2, 7u) + atomic_cmpxchg(p + 3, p[3], 8) + atomic_inc(p + 4) + atomic_xchg(p + 5, 1);
  int expected = 4;
  p[6] = atomic_compare_exchange_strong((global atomic_int *)p + 7, &expected, 9);
  p[8] = expected + atomic_compare_exchange_weak((global atomic_int *)p + 7, &expected, 9);
  p[9] = atomic_fetch_sub_explicit((global atomic_int *)p + 10, 3, (memory_order)(i.x & 1 ? memory_order_release : memory_order_relaxed));
  p[11] = get_global_size(u.x & 7) + 2 * get_local_size(3) + 4 * get_work_dim() + 8 * get_num_groups(u.y & 1);
  barrier(i.y & 3);
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  local int shared[4];
  event_t copied = async_work_group_copy(shared, out, 4, 0);
  wait_group_events(1, &copied);
  p[12] = shared[3];
}
