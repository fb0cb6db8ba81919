; Moves, fills, atomics, masks and variables that SPIR-V has no plain form for.
target triple = "spir64"

%odd = type { i1, i24, <5 x i16>, ptr addrspace(1) }

@word = internal addrspace(1) global i32 77
@odd = internal addrspace(1) global %odd { i1 true, i24 -2, <5 x i16> <i16 1, i16 2, i16 3, i16 4, i16 5>, ptr addrspace(1) @word }
@table = internal addrspace(2) constant [3 x i32] [i32 5, i32 6, i32 7]
@last = internal addrspace(1) global ptr addrspace(2) getelementptr (i8, ptr addrspace(2) @table, i64 8)

declare void @llvm.memmove.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i1)
declare void @llvm.memset.p1.i64(ptr addrspace(1), i8, i64, i1)
declare { i32, i1 } @llvm.umul.with.overflow.i32(i32, i32)
declare { float, i32 } @llvm.frexp.f32.i32(float)
declare <5 x float> @llvm.sqrt.v5f32(<5 x float>)
declare i32 @llvm.bitreverse.i32(i32)

define internal { i32, [2 x i24] } @pair(i32 %x) {
  %low = trunc i32 %x to i24
  %a = insertvalue { i32, [2 x i24] } zeroinitializer, i32 %x, 0
  %b = insertvalue { i32, [2 x i24] } %a, i24 %low, 1, 1
  ret { i32, [2 x i24] } %b
}

define internal void @put(ptr addrspace(1) %out, i32 %i, i32 %x) {
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %x, ptr addrspace(1) %p
  ret void
}

define spir_kernel void @test(ptr addrspace(1) %out) {
entry:
  %x = load i32, ptr addrspace(1) %out
  %n32 = and i32 %x, 15
  %n = zext i32 %n32 to i64
  %byte = trunc i32 %x to i8
  %p1 = getelementptr i8, ptr addrspace(1) %out, i64 17
  %p2 = getelementptr i8, ptr addrspace(1) %out, i64 20
  %p3 = getelementptr i8, ptr addrspace(1) %out, i64 64
  %p4 = getelementptr i8, ptr addrspace(1) %out, i64 67
  %p5 = getelementptr i8, ptr addrspace(1) %out, i64 100
  %p6 = getelementptr i8, ptr addrspace(1) %out, i64 120
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) %p2, ptr addrspace(1) %p1, i64 %n, i1 false)
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) %p3, ptr addrspace(1) %p4, i64 %n, i1 false)
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) %p4, ptr addrspace(1) %p3, i64 11, i1 false)
  call void @llvm.memset.p1.i64(ptr addrspace(1) %p5, i8 %byte, i64 %n, i1 false)
  call void @llvm.memset.p1.i64(ptr addrspace(1) %p6, i8 9, i64 5, i1 false)
  call void @llvm.memset.p1.i64(ptr addrspace(1) %p1, i8 0, i64 2, i1 false)

  %a1 = atomicrmw nand ptr addrspace(1) %p2, i32 %x monotonic
  %a2 = atomicrmw add ptr addrspace(1) %p4, i8 200 seq_cst
  %a3 = atomicrmw fsub ptr addrspace(1) %p5, float 1.5 acq_rel
  %now = load i8, ptr addrspace(1) %p1
  %a4 = cmpxchg ptr addrspace(1) %p1, i8 %now, i8 %a2 monotonic monotonic
  %swapped = extractvalue { i8, i1 } %a4, 1
  %a5 = sext i1 %swapped to i32
  call void @put(ptr addrspace(1) %out, i32 40, i32 %a1)
  call void @put(ptr addrspace(1) %out, i32 41, i32 %a5)

  %odd = load %odd, ptr addrspace(1) @odd
  %flag = extractvalue %odd %odd, 0
  %narrow = extractvalue %odd %odd, 1
  %lanes = extractvalue %odd %odd, 2
  %floats = uitofp <5 x i16> %lanes to <5 x float>
  %roots = call <5 x float> @llvm.sqrt.v5f32(<5 x float> %floats)
  %p7 = getelementptr i8, ptr addrspace(1) %out, i64 256
  store <5 x float> %roots, ptr addrspace(1) %p7, align 4
  %word = extractvalue %odd %odd, 3
  %seventy = load i32, ptr addrspace(1) %word
  %last = load ptr addrspace(2), ptr addrspace(1) @last
  %seven = load i32, ptr addrspace(2) %last
  %both = call { i32, [2 x i24] } @pair(i32 %x)
  %chosen = select i1 %flag, { i32, [2 x i24] } %both, { i32, [2 x i24] } zeroinitializer
  %low = extractvalue { i32, [2 x i24] } %chosen, 1, 1
  %product = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %x, i32 %seventy)
  %overflows = extractvalue { i32, i1 } %product, 1
  %parts = call { float, i32 } @llvm.frexp.f32.i32(float 48.0)
  %exponent = extractvalue { float, i32 } %parts, 1
  %reversed = call i32 @llvm.bitreverse.i32(i32 %x)
  call void @put(ptr addrspace(1) %out, i32 42, i32 %exponent)
  call void @put(ptr addrspace(1) %out, i32 43, i32 %reversed)
  br i1 %overflows, label %left, label %right

; A loop with two ways in, and a block that is reached twice from another.
left:
  %l = phi i24 [ %low, %entry ], [ %r1, %right ], [ %r1, %right ]
  %l1 = add i24 %l, %narrow
  br label %right
right:
  %r = phi i24 [ 3, %entry ], [ %l1, %left ]
  %r1 = lshr i24 %r, 2
  %r2 = trunc i24 %r1 to i2
  switch i2 %r2, label %left [ i2 0, label %done
                               i2 -1, label %left ]
done:
  %wide = sext i24 %r to i32
  %sum = add i32 %wide, %seven
  call void @put(ptr addrspace(1) %out, i32 44, i32 %sum)
  ret void
dead:
  br label %done
}
