KERNEL {
    float one = 1 + memory[0];
    float3 v = (float3)(2, -3, 6) * one;
    CHECK(dot(v, v) == 49 && length(v) == 7 && distance(v, -v) == 14 && length(-one) == 1);
    SAME(cross((float4)(v, 9), (float4)(1, 0, 0, 9)), (float4)(0, 6, 3, 0));
    CHECK(length(v * 0x1p100f) == 0x7p100f && length(v * 0x1p-145f) == 0x7p-145f && length(v * 0) == 0);
    CHECK(length(convert_double3(v) * 0x1p-1070) == 0x7p-1070 && length(convert_half3(v * 1024)) == 7168);
    NEAR(normalize(v).y, -3.0f / 7);
    NEAR(normalize(v * 0x1p125f).z, 6.0f / 7);
    NEAR(normalize(v * 0x1p-149f).x, 2.0f / 7);
    NEAR(fast_normalize(v).x * fast_length(v), 2.0f);
    SAME(normalize(v * 0), (float3)0);
    SAME(fast_normalize(v * 0), (float3)0);
    NEAR(normalize((float2)(-INFINITY, one)).x, -1.0f);
    CHECK(normalize((float2)(-INFINITY, one)).y == 0 && all(isnan(normalize((float2)(NAN, one)))));
}
