; global: 1
; local: 1
; expect: 1 0 -2 -1 -3 1 127 1 1 1000 4 1593835521
; Integers of more than 64 bits, and of widths that are not whole bytes.
define spir_kernel void @test(ptr addrspace(1) %out) {
  %max = zext i64 -1 to i128
  %square = mul i128 %max, %max
  store i128 %square, ptr addrspace(1) %out
  %q = sdiv i128 -7, 2
  call void @put(ptr addrspace(1) %out, i32 4, i128 %q)
  %below = icmp slt i128 %square, 0
  %b = zext i1 %below to i128
  call void @put(ptr addrspace(1) %out, i32 5, i128 %b)
  %top = lshr i128 %square, 121
  call void @put(ptr addrspace(1) %out, i32 6, i128 %top)
  %big = udiv i128 36893488147419103232, 36893488147419103231
  call void @put(ptr addrspace(1) %out, i32 7, i128 %big)
  %lanes = bitcast <8 x i32> <i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 1> to i256
  %last = lshr i256 %lanes, 224
  %l = trunc i256 %last to i128
  call void @put(ptr addrspace(1) %out, i32 8, i128 %l)
  %f = fptosi double 1000.9 to i128
  call void @put(ptr addrspace(1) %out, i32 9, i128 %f)
  %mask = bitcast <4 x i1> <i1 0, i1 0, i1 1, i1 0> to i4
  %m = zext i4 %mask to i128
  call void @put(ptr addrspace(1) %out, i32 10, i128 %m)
  ; 2^63 + 2^39 + 1 is just past halfway, which rounding twice would lose.
  %r = uitofp i128 9223372586610589697 to float
  %p = getelementptr float, ptr addrspace(1) %out, i32 11
  store float %r, ptr addrspace(1) %p
  ret void
}

define void @put(ptr addrspace(1) %out, i32 %i, i128 %x) {
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %i
  %low = trunc i128 %x to i32
  store i32 %low, ptr addrspace(1) %p
  ret void
}
