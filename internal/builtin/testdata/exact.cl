KERNEL {
    float one = 1 + memory[0], whole;
    double wide = one;
    half narrow = one, narrow_whole;
    CHECK(fract(-0x1p-30f * one, &whole) == 0x1.fffffep-1f && whole == -1 && fract(2.25f * one, &whole) == 0.25f);
    CHECK(fract((half)-0x1p-20f * narrow, &narrow_whole) == 0x1.ffcp-1f);
    CHECK(signbit(fract(-one / 0, &whole)) && isnan(fract(NAN, &whole)));
    CHECK(nextafter(one, 0.0f) == 0x1.fffffep-1f && nextafter(-wide, -2.0) == -0x1.0000000000001p0);
    CHECK(nextafter(narrow - narrow, -narrow) == -0x1p-24f && nextafter(one / 0, 0.0f) == FLT_MAX);
    CHECK(isnan(nextafter(one, NAN)) && signbit(nextafter(0.0f, -0.0f)));

    // No specification asks for these to be exact, but programs count on them.
    CHECK(pow(2 * one, 10.0f) == 1024 && pow(-3 * wide, 3.0) == -27 && exp2(-149 * one) == 0x1p-149f);
    CHECK(log2(8 * one) == 3 && log10(1000 * one) == 3 && log10(1e22 * wide) == 22);
    CHECK(tgamma(21 * wide) == 2432902008176640000.0 && cbrt(-27 * one) == -3);
    CHECK(sin(M_PI_2_F * one) == 1 && cos(M_PI_F * one) == -1 && sin(M_PI_2 * wide) == 1 && cos(M_PI * wide) == -1);
    CHECK(sinpi(0.5f * one) == 1 && cospi(wide) == -1 && acos(one) == 0 && acospi(-one) == 1);
}
