; Four iterations at a time share one load.
define spir_kernel void @widen(ptr addrspace(1) %a, i32 %row) {
entry:
  %first = mul i32 %row, 1000
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %more, %loop ]
  %index = add i32 %first, %i
  %wide = sext i32 %index to i64, !weft.index !0
  %bytes = shl i64 %wide, 2
  %p = call ptr addrspace(1) @weft.ptradd.p1(ptr addrspace(1) %a, i64 %bytes)
  %x = load float, ptr addrspace(1) %p, align 4
  %more = fadd float %sum, %x
  %next = add i32 %i, 1
  %stay = icmp slt i32 %next, 1000
  br i1 %stay, label %loop, label %done
done:
  store float %more, ptr addrspace(1) %a, align 4
  ret void
}
!0 = !{}
