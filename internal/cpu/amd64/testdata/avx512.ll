; Sums stay in place, addresses and loads fold, and the stop flag is compared in memory.
define i32 @products(ptr %frame) {
entry:
  %a = load ptr, ptr %frame
  %stop = getelementptr i8, ptr %frame, i64 8
  %b = getelementptr i8, ptr %frame, i64 64
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %s = phi <16 x float> [ zeroinitializer, %entry ], [ %s1, %latch ]
  %t = phi <16 x float> [ zeroinitializer, %entry ], [ %t1, %latch ]
  %wide = sext i32 %i to i64
  %offset = shl i64 %wide, 2
  %pa = getelementptr i8, ptr %a, i64 %offset
  %pb = getelementptr i8, ptr %b, i64 %offset
  %pc = getelementptr i8, ptr %pb, i64 256
  %row = load <16 x float>, ptr %pa
  %x = load float, ptr %pb
  %xs = call <16 x float> @weft.splat.v16f32.f32(float %x)
  %s1 = call <16 x float> @llvm.fma.v16f32(<16 x float> %row, <16 x float> %xs, <16 x float> %s)
  %y = load float, ptr %pc
  %ys = call <16 x float> @weft.splat.v16f32.f32(float %y)
  %minus = fneg <16 x float> %row
  %t1 = call <16 x float> @llvm.fma.v16f32(<16 x float> %minus, <16 x float> %ys, <16 x float> %t)
  %flag = load volatile i32, ptr %stop
  %stopping = icmp ne i32 %flag, 0
  br i1 %stopping, label %stopped, label %latch
stopped:
  ret i32 1
latch:
  %next = add i32 %i, 1
  %again = icmp slt i32 %next, 100
  br i1 %again, label %loop, label %done
done:
  %sum = fadd <16 x float> %s1, %t1
  store <16 x float> %sum, ptr %a
  ret i32 0
}

; Constants are fetched before the loop, and selects and ands become masks where there are any.
define i32 @diverges(ptr %p) {
entry:
  %c = load <16 x float>, ptr %p
  br label %loop
loop:
  %active = phi <16 x i1> [ splat (i1 true), %entry ], [ %still, %loop ]
  %z = phi <16 x float> [ %c, %entry ], [ %z2, %loop ]
  %n = phi <16 x i32> [ zeroinitializer, %entry ], [ %n2, %loop ]
  %z1 = call <16 x float> @llvm.fma.v16f32(<16 x float> %z, <16 x float> %z, <16 x float> %c)
  %z2 = select <16 x i1> %active, <16 x float> %z1, <16 x float> %z
  %n1 = add <16 x i32> %n, splat (i32 1)
  %n2 = select <16 x i1> %active, <16 x i32> %n1, <16 x i32> %n
  %small = fcmp olt <16 x float> %z2, splat (float 4.0)
  %still = and <16 x i1> %active, %small
  %any = call i1 @weft.any.i1.v16i1(<16 x i1> %still)
  br i1 %any, label %loop, label %done
done:
  store <16 x i32> %n2, ptr %p
  ret i32 0
}

; The majority of three, as in SHA-256, is one instruction of ternary logic.
define i32 @majority(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 64
  %r = getelementptr i8, ptr %p, i64 128
  %a = load <16 x i32>, ptr %p
  %b = load <16 x i32>, ptr %q
  %c = load <16 x i32>, ptr %r
  %ab = and <16 x i32> %a, %b
  %ac = and <16 x i32> %a, %c
  %bc = and <16 x i32> %b, %c
  %x = xor <16 x i32> %ab, %ac
  %y = xor <16 x i32> %x, %bc
  %sum = add <16 x i32> %y, splat (i32 1116352408)
  store <16 x i32> %sum, ptr %p
  ret i32 0
}

; A byte is extended as it is loaded, a shift's count needs no mask, and a constant divisor no division.
define i32 @scalars(ptr %p) {
  %byte = load i8, ptr %p
  %index = zext i8 %byte to i64
  %offset = shl i64 %index, 2
  %bin = getelementptr i8, ptr %p, i64 %offset
  %old = load i32, ptr %bin
  %new = add i32 %old, 1
  store i32 %new, ptr %bin
  %x = load i32, ptr %p
  %count = and i32 %x, 31
  %shifted = lshr i32 %x, %count
  %tenth = udiv i32 %shifted, 10
  ret i32 %tenth
}

declare <16 x float> @weft.splat.v16f32.f32(float)
declare <16 x float> @llvm.fma.v16f32(<16 x float>, <16 x float>, <16 x float>)
declare i1 @weft.any.i1.v16i1(<16 x i1>)
