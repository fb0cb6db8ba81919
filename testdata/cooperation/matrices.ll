; global: 32
; local: 32
; expect: 71 -21 5 61 -5 3 69 1 -25 55 -63 -31 -45 -61 71 -21 5 61 -5 3 69 1 -25 55 -63 -31 -45 -61 71 -21 5 61 -5 3 69 1 -25 55 -63 -31 -45 -61 71 -21 5 61 -5 3 69 1 -25 55 -63 -31 -45 -61 71 -21 5 61 -5 3 69 1
; Cooperative matrices at the device's own sub-group size: filled, through a phi and a call, and
; stored by columns. Element i of both factors, row by row, is i % 7 - 3; the result is 1 + 2AB.
target triple = "spir64-unknown-unknown"

@factors = internal addrspace(3) global [512 x half] undef, align 16
@sums = internal addrspace(3) global [64 x float] undef, align 16

declare spir_func i64 @_Z12get_local_idj(i32)
declare spir_func void @_Z7barrierj(i32)
declare spir_func target("spirv.CooperativeMatrixKHR", half, 3, 2, 16, 0) @__spirv_CooperativeMatrixLoadKHR_a(ptr addrspace(3), i32, i64)
declare spir_func target("spirv.CooperativeMatrixKHR", half, 3, 16, 32, 1) @__spirv_CooperativeMatrixLoadKHR_b(ptr addrspace(3), i32, i64)
declare spir_func target("spirv.CooperativeMatrixKHR", float, 3, 2, 32, 2) @_Z26__spirv_CompositeConstructf(float)
declare spir_func target("spirv.CooperativeMatrixKHR", float, 3, 2, 32, 2) @__spirv_CooperativeMatrixMulAddKHR(target("spirv.CooperativeMatrixKHR", half, 3, 2, 16, 0), target("spirv.CooperativeMatrixKHR", half, 3, 16, 32, 1), target("spirv.CooperativeMatrixKHR", float, 3, 2, 32, 2))
declare spir_func void @__spirv_CooperativeMatrixStoreKHR(ptr addrspace(3), target("spirv.CooperativeMatrixKHR", float, 3, 2, 32, 2), i32, i64)

define spir_func target("spirv.CooperativeMatrixKHR", float, 3, 2, 32, 2) @step(target("spirv.CooperativeMatrixKHR", float, 3, 2, 32, 2) %c) {
  %a = call spir_func target("spirv.CooperativeMatrixKHR", half, 3, 2, 16, 0) @__spirv_CooperativeMatrixLoadKHR_a(ptr addrspace(3) @factors, i32 0, i64 16)
  %b = call spir_func target("spirv.CooperativeMatrixKHR", half, 3, 16, 32, 1) @__spirv_CooperativeMatrixLoadKHR_b(ptr addrspace(3) @factors, i32 0, i64 32)
  %d = call spir_func target("spirv.CooperativeMatrixKHR", float, 3, 2, 32, 2) @__spirv_CooperativeMatrixMulAddKHR(target("spirv.CooperativeMatrixKHR", half, 3, 2, 16, 0) %a, target("spirv.CooperativeMatrixKHR", half, 3, 16, 32, 1) %b, target("spirv.CooperativeMatrixKHR", float, 3, 2, 32, 2) %c)
  ret target("spirv.CooperativeMatrixKHR", float, 3, 2, 32, 2) %d
}

define spir_kernel void @test(ptr addrspace(1) %out) {
entry:
  %id = call spir_func i64 @_Z12get_local_idj(i32 0)
  br label %fill

fill:
  %i = phi i64 [ %id, %entry ], [ %next, %fill ]
  %rest = urem i64 %i, 7
  %n = sub i64 %rest, 3
  %x = sitofp i64 %n to half
  %at = getelementptr half, ptr addrspace(3) @factors, i64 %i
  store half %x, ptr addrspace(3) %at
  %next = add i64 %i, 32
  %more = icmp ult i64 %next, 512
  br i1 %more, label %fill, label %start

start:
  call spir_func void @_Z7barrierj(i32 1)
  %ones = call spir_func target("spirv.CooperativeMatrixKHR", float, 3, 2, 32, 2) @_Z26__spirv_CompositeConstructf(float 1.0)
  br label %multiply

multiply:
  %again = phi i1 [ true, %start ], [ false, %multiply ]
  %c = phi target("spirv.CooperativeMatrixKHR", float, 3, 2, 32, 2) [ %ones, %start ], [ %d, %multiply ]
  %d = call spir_func target("spirv.CooperativeMatrixKHR", float, 3, 2, 32, 2) @step(target("spirv.CooperativeMatrixKHR", float, 3, 2, 32, 2) %c)
  br i1 %again, label %multiply, label %done

done:
  call spir_func void @__spirv_CooperativeMatrixStoreKHR(ptr addrspace(3) @sums, target("spirv.CooperativeMatrixKHR", float, 3, 2, 32, 2) %d, i32 1, i64 2)
  call spir_func void @_Z7barrierj(i32 1)
  %from = getelementptr <2 x float>, ptr addrspace(3) @sums, i64 %id
  %column = load <2 x float>, ptr addrspace(3) %from
  %ints = fptosi <2 x float> %column to <2 x i32>
  %to = getelementptr <2 x i32>, ptr addrspace(1) %out, i64 %id
  store <2 x i32> %ints, ptr addrspace(1) %to, align 4
  ret void
}
