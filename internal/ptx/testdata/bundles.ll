; Neighbours become vectors where alignment is known and nothing comes between them.
define spir_kernel void @bundles(ptr addrspace(1) noalias %in, ptr addrspace(1) %out, ptr addrspace(1) %odd, i32 %i) {
  %wide = sext i32 %i to i64
  %bytes = shl i64 %wide, 4
  %p0 = call ptr addrspace(1) @weft.ptradd.p1(ptr addrspace(1) %in, i64 %bytes)
  %p1 = call ptr addrspace(1) @weft.ptradd.p1(ptr addrspace(1) %p0, i64 4)
  %p2 = call ptr addrspace(1) @weft.ptradd.p1(ptr addrspace(1) %p0, i64 8)
  %q1 = call ptr addrspace(1) @weft.ptradd.p1(ptr addrspace(1) %out, i64 4)
  %q2 = call ptr addrspace(1) @weft.ptradd.p1(ptr addrspace(1) %out, i64 8)
  %q3 = call ptr addrspace(1) @weft.ptradd.p1(ptr addrspace(1) %out, i64 12)

  ; Three of four lanes, past a store to another buffer.
  %y = load float, ptr addrspace(1) %p1, align 4
  store float %y, ptr addrspace(1) %q1, align 4
  %x = load float, ptr addrspace(1) %p0, align 4
  %z = load float, ptr addrspace(1) %p2, align 4
  store float %x, ptr addrspace(1) %out, align 4

  ; The load must see the first store, so that cannot join the second.
  store float %z, ptr addrspace(1) %q2, align 4
  %again = load i32, ptr addrspace(1) %q2, align 4
  store i32 %again, ptr addrspace(1) %q3, align 4

  ; The buffer is less aligned than the access claims.
  store i32 %i, ptr addrspace(1) %odd, align 4
  ret void
}
