; The address that every iteration uses becomes a pointer that is advanced.
; The other index might wrap while it is not used, so it stays.
define spir_kernel void @step(ptr addrspace(1) %a, i32 %stride, i32 %first, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %row = mul i32 %i, %stride
  %index = add i32 %row, %first
  %wide = sext i32 %index to i64, !weft.index !0
  %bytes = shl i64 %wide, 2
  %p = call ptr addrspace(1) @weft.ptradd.p1(ptr addrspace(1) %a, i64 %bytes)
  %x = load i32, ptr addrspace(1) %p, align 4
  %set = icmp ne i32 %x, 0
  br i1 %set, label %clear, label %latch
clear:
  %at = sext i32 %row to i64, !weft.index !0
  %q = call ptr addrspace(1) @weft.ptradd.p1(ptr addrspace(1) %a, i64 %at)
  store i8 0, ptr addrspace(1) %q, align 1
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
!0 = !{}
