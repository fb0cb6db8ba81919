; No variable has address zero, and a cast keeps null. A struct whose address
; is only loaded from stays in the parameters; the other comes by reference.
@tile = internal addrspace(3) global [64 x i32] undef, align 4
define spir_kernel void @spaces(ptr addrspace(3) %arg, ptr addrspace(2) byval([4 x i32]) %read, ptr addrspace(2) byval([4 x i32]) %kept, ptr addrspace(1) %out, i64 %i) {
  %own = alloca [4 x i32], align 4
  %field = call ptr addrspace(2) @weft.ptradd.p2(ptr addrspace(2) %read, i64 %i)
  %x = load i32, ptr addrspace(2) %field, align 4
  %first = icmp eq i32 %x, 0
  %local = select i1 %first, ptr addrspace(3) @tile, ptr addrspace(3) %arg
  %a = addrspacecast ptr addrspace(3) %local to ptr addrspace(4)
  %b = addrspacecast ptr %own to ptr addrspace(4)
  %any = select i1 %first, ptr addrspace(4) %a, ptr addrspace(4) %b
  store volatile i32 %x, ptr addrspace(4) %any, align 4
  call void @weft.barrier()
  %back = addrspacecast ptr addrspace(4) %any to ptr addrspace(3)
  store ptr addrspace(3) %back, ptr addrspace(1) %out, align 8
  store ptr addrspace(2) %kept, ptr addrspace(3) %arg, align 8
  ret void
}
