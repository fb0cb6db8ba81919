
%tree = type { %list, %opencl.event_t* }
%list = type { ptr, ptr, ptr }
%opencl.image2d_ro_t = type opaque
%opencl.event_t = type opaque

@head = addrspace(1) global %tree zeroinitializer
@bytes = global ptr addrspace(1) @head

declare void @take(ptr byval(%list) align 8, ptr sret(%tree))

declare void @llvm.dbg.value(metadata, metadata, metadata)

define spir_kernel void @k(ptr addrspace(1) %0, %opencl.image2d_ro_t addrspace(1)* %1, i32 %2) {
  %4 = mul i64 ptrtoint (ptr addrspace(1) @head to i64), 3
  %5 = icmp eq ptr @bytes, null
  %6 = alloca %opencl.event_t*
  store %opencl.event_t* null, ptr %6
  %7 = bitcast %opencl.image2d_ro_t addrspace(1)* %1 to ptr addrspace(1)
    #dbg_value(i32 %2, !0, !DIExpression(), !0)
  call void @take(i64 255)
  br label %8

8:
  %9 = add i64 1, %4
  %10 = select i1 %5, i8 -1, i8 0
  ret void
}

!0 = !{}
