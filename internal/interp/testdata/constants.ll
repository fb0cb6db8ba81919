; global: 1
; local: 1
; expect: 30 7 8 105 20
; Initialisers that point at each other, and constant expressions.
%entry = type { i8, ptr addrspace(2), <2 x i16> }
@numbers = addrspace(2) constant [3 x i32] [i32 10, i32 20, i32 30]
@text = addrspace(2) constant [3 x i8] c"hi\00"
@entry = addrspace(1) global %entry { i8 1, ptr addrspace(2) getelementptr ([3 x i32], ptr addrspace(2) @numbers, i64 0, i64 2), <2 x i16> <i16 7, i16 0> }
@gap = addrspace(2) constant i64 sub (i64 ptrtoint (ptr addrspace(2) getelementptr (i32, ptr addrspace(2) @numbers, i64 2) to i64), i64 ptrtoint (ptr addrspace(2) @numbers to i64))

define spir_kernel void @test(ptr addrspace(1) %out) {
  %e = load %entry, ptr addrspace(1) @entry
  %p = extractvalue %entry %e, 1
  %a = load i32, ptr addrspace(2) %p
  %pair = extractvalue %entry %e, 2
  %b = bitcast <2 x i16> %pair to i32
  %c = load i32, ptr addrspace(2) @gap
  %char = load i8, ptr addrspace(2) getelementptr (i8, ptr addrspace(2) @text, i64 1)
  %d = zext i8 %char to i32
  %f = load i32, ptr addrspace(2) inttoptr (i64 add (i64 ptrtoint (ptr addrspace(2) @numbers to i64), i64 4) to ptr addrspace(2))
  %r0 = insertvalue [5 x i32] undef, i32 %a, 0
  %r1 = insertvalue [5 x i32] %r0, i32 %b, 1
  %r2 = insertvalue [5 x i32] %r1, i32 %c, 2
  %r3 = insertvalue [5 x i32] %r2, i32 %d, 3
  %r4 = insertvalue [5 x i32] %r3, i32 %f, 4
  store [5 x i32] %r4, ptr addrspace(1) %out
  ret void
}
