#pragma once
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// ZERO is 0, but no compiler can know that.
#define ZERO out[0]
#define CHECK(...) do { out[1]++; if (!(__VA_ARGS__) && !out[2]) out[2] = __LINE__; } while (0)
#define SAME(x, ...) CHECK(all((x) == (__VA_ARGS__)))
#define IS(T, ...) _Static_assert(_Generic((__VA_ARGS__), T: 1, default: 0), #__VA_ARGS__ " is " #T)
