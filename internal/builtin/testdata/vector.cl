KERNEL {
    float one = 1 + memory[0];
    float4 v = (float4)(1, -2, 3.5f, -0.0f) * one;
    SAME(clamp(v, -1.0f, 2.0f), (float4)(1, -1, 2, 0));
    SAME(step(one, v), (float4)(1, 0, 1, 0));
    SAME(smoothstep(0.0f, 2.0f, v), (float4)(0.5f, 0, 1, 0));
    SAME(mix(v, 3 * v, 0.5f), 2 * v);
    SAME(as_int4(sign(v)), as_int4((float4)(1, -1, 1, -0.0f)));
    SAME(ldexp(v, 2), 4 * v);
    SAME(convert_uchar4_sat_rte(v * 101), (uchar4)(101, 0, 255, 0));
    SAME(maxmag(v, (float4)2), (float4)(2, 2, 3.5f, 2));
    SAME(minmag(v, (float4)2), (float4)(1, -2, 2, 0));

    int4 n;
    half4 h = convert_half4(v), whole;
    SAME(frexp(h, &n), convert_half4((float4)(0.5f, -0.5f, 0.875f, 0)));
    SAME(n, (int4)(1, 2, 2, 0));
    SAME(modf(h, &whole) + whole, h);
    SAME(remquo(v * 101, (float4)2, &n), (float4)(1, 0, -0.5f, 0));
    SAME(n, (int4)(50, -101, 177 % 128, 0));
    SAME(ilogb((double3)(0, 0x1p-1070, NAN) * one), (int3)(FP_ILOGB0, -1070, FP_ILOGBNAN));

    SAME(signbit(v), (int4)(0, -1, 0, -1));
    SAME(isless(h, (half4)0), (short4)(0, -1, 0, 0));
    SAME(isnormal((double4)(1, 0x1p-1030, INFINITY, 0) * one), (long4)(-1, 0, 0, 0));
    CHECK(signbit(-one) == 1 && isnan(nan(0u)) == 1 && isinf(one / 0) == 1 && isfinite(one / 0) == 0);
    CHECK(isnotequal(NAN, one) && !islessgreater(NAN, one) && isunordered(one, NAN));
    CHECK(any(signbit(v)) && !all(signbit(v)) && !any(1) && all((char)-1));
    CHECK(select(1, 2, 1) == 2 && bitselect(one, -3.0f, -0.0f) == -1);
    SAME(select((int2)1, (int2)2, (uint2)(1, 1u << 31)), (int2)(1, 2));

    uint at = get_global_id(0);
    SAME(shuffle((int4)(0, 1, 2, 3), (uint2)(at, 6)), (int2)(at % 4, 2));
    SAME(shuffle2((char2)(0, 1), (char2)(2, 3), (uchar4)at), (char4)(at % 4));
    SAME(upsample((char2)(-1, 1), (uchar2)(2, 255)), (short2)(-254, 511));
    CHECK(upsample(-1, 1u) == -0xffffffffl && mad24(-3, 4, 5) == -7 && ctz((short)0) == 16 && popcount((char)-1) == 8);
}
