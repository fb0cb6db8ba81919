; global: 12
; local: 12
; expect: 28 28 28 28 28 28 28 28 38 38 38 38 66 66 66 66 66 66 66 66 66 66 66 66 0 0 -1 -2 -3 -4 -5 -6 0 -8 -9 -10 1 0 3 2 5 4 7 6 9 8 11 10 801 811 821 831 841 851 861 871 400 410 420 430
; The group instructions of SPIR-V, as llvm-spirv -r and DPC++ spell them.
target triple = "spir64-unknown-unknown"

declare spir_func i64 @_Z12get_local_idj(i32)
declare spir_func i32 @_Z27__spirv_BuiltInSubgroupSizev()
declare spir_func i32 @_Z40__spirv_BuiltInSubgroupLocalInvocationIdv()
declare spir_func i32 @_Z17__spirv_GroupIAddiii(i32, i32, i32)
declare spir_func i32 @_Z27__spirv_GroupNonUniformSMiniii(i32, i32, i32)
declare spir_func i32 @_Z31__spirv_SubgroupShuffleXorINTELIiET_S0_j(i32, i32)
declare spir_func i1 @_Z16__spirv_GroupAnyib(i32, i1)
declare spir_func void @_Z33__spirv_ControlBarrierArriveINTELiii(i32, i32, i32)
declare spir_func void @_Z31__spirv_ControlBarrierWaitINTELiii(i32, i32, i32)

define spir_kernel void @test(ptr addrspace(1) %out) !intel_reqd_sub_group_size !0 {
  %wide = call spir_func i64 @_Z12get_local_idj(i32 0)
  %id = trunc i64 %wide to i32
  %at0 = getelementptr i32, ptr addrspace(1) %out, i64 %wide
  %sum = call spir_func i32 @_Z17__spirv_GroupIAddiii(i32 3, i32 0, i32 %id)
  store i32 %sum, ptr addrspace(1) %at0

  %all = call spir_func i32 @_Z17__spirv_GroupIAddiii(i32 2, i32 0, i32 %id)
  %at1 = getelementptr i32, ptr addrspace(1) %at0, i64 12
  store i32 %all, ptr addrspace(1) %at1

  call spir_func void @_Z33__spirv_ControlBarrierArriveINTELiii(i32 2, i32 2, i32 260)
  %negative = sub i32 0, %id
  %least = call spir_func i32 @_Z27__spirv_GroupNonUniformSMiniii(i32 3, i32 2, i32 %negative)
  %capped = call i32 @llvm.smin.i32(i32 %least, i32 0)
  %at2 = getelementptr i32, ptr addrspace(1) %at0, i64 24
  store i32 %capped, ptr addrspace(1) %at2
  call spir_func void @_Z31__spirv_ControlBarrierWaitINTELiii(i32 2, i32 2, i32 258)

  %other = call spir_func i32 @_Z31__spirv_SubgroupShuffleXorINTELIiET_S0_j(i32 %id, i32 1)
  %at3 = getelementptr i32, ptr addrspace(1) %at0, i64 36
  store i32 %other, ptr addrspace(1) %at3

  %size = call spir_func i32 @_Z27__spirv_BuiltInSubgroupSizev()
  %lane = call spir_func i32 @_Z40__spirv_BuiltInSubgroupLocalInvocationIdv()
  %is5 = icmp eq i32 %id, 5
  %any = call spir_func i1 @_Z16__spirv_GroupAnyib(i32 3, i1 %is5)
  %ones = zext i1 %any to i32
  %tens = mul i32 %lane, 10
  %hundreds = mul i32 %size, 100
  %some = add i32 %ones, %tens
  %digits = add i32 %some, %hundreds
  %at4 = getelementptr i32, ptr addrspace(1) %at0, i64 48
  store i32 %digits, ptr addrspace(1) %at4
  ret void
}

declare i32 @llvm.smin.i32(i32, i32)

!0 = !{i32 8}
