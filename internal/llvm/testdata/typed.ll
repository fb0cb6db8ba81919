; What LLVM 7 to 14 write, and later versions no longer do.
%list = type { %list*, [2 x %tree]*, void (%list)* }
%tree = type { %list, %opencl.event_t* }
%opencl.event_t = type opaque
%opencl.image2d_ro_t = type opaque
%word = type i32

@head = addrspace(1) global %tree zeroinitializer
@bytes = global i8 addrspace(1)* bitcast (%tree addrspace(1)* @head to i8 addrspace(1)*)

declare void @take(%list* byval align 8, %tree* sret)
declare void @llvm.dbg.value(metadata, metadata, metadata)

define spir_kernel void @k(<2x float> addrspace(1)*, %opencl.image2d_ro_t addrspace(1)*, %word) {
  %4 = alloca %opencl.event_t*
  store %opencl.event_t* null, %opencl.event_t** %4
  %5 = bitcast %opencl.image2d_ro_t addrspace(1)* %1 to i8 addrspace(1)*
  call void @llvm.dbg.value(metadata i32 %2, metadata !0, metadata !DIExpression()), !dbg !0
  call void bitcast (void (%list*, %tree*)* @take to void (i64)*)(i64 u0xFF)
  br label %6
; <label>:6:
  %7 = add i64 1, mul (i64 ptrtoint (%tree addrspace(1)* @head to i64), i64 3)
  %8 = select i1 icmp eq (i8 addrspace(1)** @bytes, i8 addrspace(1)** null), i8 255, i8 0
  ret void
  uselistorder i32 %2, { 1, 0 }
}

!0 = !{}
