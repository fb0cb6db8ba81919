; global: 1
; local: 1
; expect: 8 2 5 9 2 1 120 8
; Shuffles, lanes chosen at run time, phis that swap, recursion, and a vector of pointers.
define spir_kernel void @test(ptr addrspace(1) %out) {
entry:
  %s = shufflevector <2 x i32> <i32 1, i32 2>, <2 x i32> <i32 3, i32 8>, <4 x i32> <i32 3, i32 1, i32 0, i32 poison>
  %t = select <4 x i1> <i1 1, i1 1, i1 0, i1 0>, <4 x i32> %s, <4 x i32> <i32 5, i32 5, i32 5, i32 5>
  br label %loop
loop:
  %a = phi i32 [ 1, %entry ], [ %b, %loop ]
  %b = phi i32 [ 2, %entry ], [ %a, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, 3
  br i1 %more, label %loop, label %done
done:
  %u = insertelement <4 x i32> %t, i32 9, i32 %i
  store <4 x i32> %u, ptr addrspace(1) %out
  %ps = getelementptr i32, ptr addrspace(1) %out, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %p4 = extractelement <4 x ptr addrspace(1)> %ps, i32 0
  %p5 = extractelement <4 x ptr addrspace(1)> %ps, i32 1
  %p6 = extractelement <4 x ptr addrspace(1)> %ps, i32 2
  %p7 = extractelement <4 x ptr addrspace(1)> %ps, i32 %i
  store i32 %a, ptr addrspace(1) %p4
  store i32 %b, ptr addrspace(1) %p5
  %f = call i32 @factorial(i32 5)
  store i32 %f, ptr addrspace(1) %p6
  %first = extractelement <4 x i32> %u, i32 0
  store i32 %first, ptr addrspace(1) %p7
  ret void
}

define i32 @factorial(i32 %n) {
  %slot = alloca i32
  store i32 %n, ptr %slot
  %zero = icmp eq i32 %n, 0
  br i1 %zero, label %one, label %more
one:
  ret i32 1
more:
  %less = sub i32 %n, 1
  %rest = call i32 @factorial(i32 %less)
  %own = load i32, ptr %slot
  %r = mul i32 %own, %rest
  ret i32 %r
}
