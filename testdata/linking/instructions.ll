; Instructions of SPIR-V that OpenCL C has no builtin for, or spells with other operands.
; global: 1
; local: 1
; expect: 2 -2 1 1 -2 -1 16258 16256 1065484288 5 9 1 0 42 256 512 -2147483648 3

declare float @__spirv_FMod(float, float)
declare { i32, i32 } @__spirv_IAddCarry(i32, i32)
declare void @__spirv_SMulExtended(ptr sret({ i32, i32 }), i32, i32)
declare i16 @__spirv_ConvertFToBF16INTEL(float)
declare float @__spirv_ConvertBF16ToFINTEL(i16)
declare i32 @__spirv_AtomicCompareExchange(ptr addrspace(1), i32, i32, i32, i32, i32)
declare void @__spirv_AtomicStore(ptr addrspace(1), i32, i32, i32)
declare i1 @__spirv_Any(<2 x i1>)
declare i1 @__spirv_All(<2 x i1>)
declare i32 @__spirv_SpecConstant(i32, i32)
declare i32 @__spirv_GenericPtrMemSemantics(ptr addrspace(4))
declare i32 @__spirv_BitReverse(i32)
declare i8 @__spirv_BitCount(i64)

@tile = internal addrspace(3) global i32 undef

define internal void @put(ptr addrspace(1) %out, i64 %i, i32 %x) {
  %to = getelementptr i32, ptr addrspace(1) %out, i64 %i
  store i32 %x, ptr addrspace(1) %to
  ret void
}

define spir_kernel void @test(ptr addrspace(1) %out) {
  %up = call float @__spirv_FMod(float -7.0, float 3.0)
  %up.int = fptosi float %up to i32
  call void @put(ptr addrspace(1) %out, i64 0, i32 %up.int)
  %down = call float @__spirv_FMod(float 7.0, float -3.0)
  %down.int = fptosi float %down to i32
  call void @put(ptr addrspace(1) %out, i64 1, i32 %down.int)

  %sum = call { i32, i32 } @__spirv_IAddCarry(i32 -1, i32 2)
  %sum.at = getelementptr i32, ptr addrspace(1) %out, i64 2
  store { i32, i32 } %sum, ptr addrspace(1) %sum.at
  %halves = alloca { i32, i32 }
  call void @__spirv_SMulExtended(ptr sret({ i32, i32 }) %halves, i32 -1, i32 2)
  %product = load { i32, i32 }, ptr %halves
  %product.at = getelementptr i32, ptr addrspace(1) %out, i64 4
  store { i32, i32 } %product, ptr addrspace(1) %product.at

  ; Both are ties.
  %odd = call i16 @__spirv_ConvertFToBF16INTEL(float 1.01171875)
  %odd.int = zext i16 %odd to i32
  call void @put(ptr addrspace(1) %out, i64 6, i32 %odd.int)
  %even = call i16 @__spirv_ConvertFToBF16INTEL(float 1.00390625)
  %even.int = zext i16 %even to i32
  call void @put(ptr addrspace(1) %out, i64 7, i32 %even.int)
  %back = call float @__spirv_ConvertBF16ToFINTEL(i16 %odd)
  %back.bits = bitcast float %back to i32
  call void @put(ptr addrspace(1) %out, i64 8, i32 %back.bits)

  %word = getelementptr i32, ptr addrspace(1) %out, i64 10
  call void @__spirv_AtomicStore(ptr addrspace(1) %word, i32 1, i32 4, i32 5)
  %old = call i32 @__spirv_AtomicCompareExchange(ptr addrspace(1) %word, i32 1, i32 8, i32 2, i32 9, i32 5)
  call void @put(ptr addrspace(1) %out, i64 9, i32 %old)

  %any = call i1 @__spirv_Any(<2 x i1> <i1 false, i1 true>)
  %any.int = zext i1 %any to i32
  call void @put(ptr addrspace(1) %out, i64 11, i32 %any.int)
  %all = call i1 @__spirv_All(<2 x i1> <i1 false, i1 true>)
  %all.int = zext i1 %all to i32
  call void @put(ptr addrspace(1) %out, i64 12, i32 %all.int)
  %default = call i32 @__spirv_SpecConstant(i32 7, i32 42)
  call void @put(ptr addrspace(1) %out, i64 13, i32 %default)

  %local = call i32 @__spirv_GenericPtrMemSemantics(ptr addrspace(4) addrspacecast (ptr addrspace(3) @tile to ptr addrspace(4)))
  call void @put(ptr addrspace(1) %out, i64 14, i32 %local)
  %generic = addrspacecast ptr addrspace(1) %out to ptr addrspace(4)
  %global = call i32 @__spirv_GenericPtrMemSemantics(ptr addrspace(4) %generic)
  call void @put(ptr addrspace(1) %out, i64 15, i32 %global)

  %reversed = call i32 @__spirv_BitReverse(i32 1)
  call void @put(ptr addrspace(1) %out, i64 16, i32 %reversed)
  %count = call i8 @__spirv_BitCount(i64 -9223372036854775805)
  %count.int = zext i8 %count to i32
  call void @put(ptr addrspace(1) %out, i64 17, i32 %count.int)
  ret void
}
