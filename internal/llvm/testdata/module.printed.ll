source_filename = "a \22b\22.cl"
target datalayout = "e-i64:64"
target triple = "spir64"
module asm "nop"
$group = comdat largest
$f = comdat any

%pair = type <{ i8, [2 x <2 x half>] }>
%0 = type opaque
%"odd name" = type { %pair, {}, target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) }

@0 = private unnamed_addr addrspace(2) constant [4 x i8] c"a\00\5C\FF", align 1
@"1" = internal dso_local thread_local(localexec) global %pair <{ i8 -1, [2 x <2 x half>] [<2 x half> <half 0xH3C00, half undef>, <2 x half> zeroinitializer] }>, section "s", partition "p", !note !0 #0
@ints = weak_odr hidden externally_initialized global { i1, i4, i64, i128, i128, i65 } { i1 true, i4 -8, i64 -9223372036854775808, i128 -1, i128 18446744073709551616, i65 -18446744073709551615 }, comdat($group)
@floats = global { float, float, float, float, double, double, bfloat, x86_fp80, fp128 } { float -0.000000e+00, float 0x3FB99999A0000000, float 0x7FF0000020000000, float 0xFFF0000000000000, double 1.500000e+300, double 4.940656e-324, bfloat 0xR3F80, x86_fp80 0xK3FFF8000000000000001, fp128 0xL00000000000000013FFF000000000000 }
@addresses = appending global [3 x ptr addrspace(4)] [ptr addrspace(4) addrspacecast (ptr addrspace(2) getelementptr inbounds nuw ([4 x i8], ptr addrspace(2) @0, i64 0, i64 1) to ptr addrspace(4)), ptr addrspace(4) inttoptr (i64 sub (i64 ptrtoint (ptr @f to i64), i64 1) to ptr addrspace(4)), ptr addrspace(4) null]
@splat = global <2 x ptr> <ptr @f, ptr @f>
@outside = external global %0
@maybe = extern_weak addrspace(1) global %"odd name"
@other = internal alias void (), ptr @f
@inside = alias i8, getelementptr (i8, ptr addrspace(2) @0, i64 2)
@cast = alias i8, addrspacecast (ptr addrspace(2) @0 to ptr addrspace(4))

define linkonce_odr protected cc 200 void @f() local_unnamed_addr #0 section "text" comdat align 16 gc "g" !note !1 {
  ret void
}

declare !note !0 noundef range(i32 0, 8) i32 @variadic(ptr byval(%pair) align 4 captures(none), i8 signext, ...) #1

define float @arithmetic(i32 %0, float %x, <4 x i32> %"2v", { i32, [2 x float] } %s, ptr %p) {
  %2 = add nuw nsw i32 %0, 1
  %3 = udiv exact i32 %2, 3
  %4 = or disjoint i32 %3, 4
  %5 = trunc nuw i32 %4 to i8
  %6 = zext nneg i8 %5 to i64
  %7 = icmp samesign ult <4 x i32> %"2v", splat (i32 7)
  %8 = fneg fast float %x
  %9 = fcmp nnan ninf uno float %8, 1.000000e+00
  %10 = select reassoc nsz arcp contract afn i1 %9, float %x, float poison
  %11 = freeze float %10
  %12 = shufflevector <4 x i32> %"2v", <4 x i32> undef, <2 x i32> <i32 7, i32 poison>
  %13 = insertelement <2 x i32> %12, i32 1, i64 %6
  %14 = extractelement <2 x i32> %13, i8 1
  %15 = insertvalue { i32, [2 x float] } %s, float %11, 1, 0
  %16 = extractvalue { i32, [2 x float] } %15, 1, 1, !note !0
  %17 = getelementptr nusw %pair, ptr %p, <2 x i32> %13, i32 1, i64 0, i32 1
  ret float %16
}

define void @memory(ptr %p, i64 %n) {
entry:
  %a = alloca %pair, i64 %n, align 256, addrspace(5)
  %b = load atomic volatile i32, ptr %p syncscope("agent") acquire, align 4
  store atomic i32 %b, ptr %p syncscope("workgroup") release, align 4
  %c = atomicrmw volatile fmax ptr %p, float 2.000000e+00 monotonic, align 4
  %d = cmpxchg weak volatile ptr %p, i64 0, i64 %n syncscope("singlethread") acq_rel acquire, align 8
  fence syncscope("elsewhere") seq_cst, !note !0
  %e = notail call noundef i32 (ptr, i8, ...) @variadic(ptr byval(%pair) align 4 %p, i8 1, double 2.000000e+00) #0
  tail call fastcc void %p(i32 inreg %e)
  call void @f(i32 1)
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 16), "cold"() ]
  call void asm sideeffect "mov $0", "r"(i32 %e)
  %g = call i64 @llvm.read_register.i64(metadata !6)
  ret void
}

declare void @llvm.assume(i1)

declare i64 @llvm.read_register.i64(metadata)

define i32 @control(i32 %x) !dbg !7 {
entry:
  br label %head

exit:
    #dbg_value(!DIArgList(i32 %i, i32 1), !11, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !12)
    #dbg_label(!13, !12)
  ret i32 %i, !dbg !12

head:
  %i = phi i32 [ 0, %entry ], [ %next, %head ], [ %next, %head ], [ 1, %jump ]
  %next = add i32 %i, 1
  switch i32 %next, label %exit [
    i32 1, label %head
    i32 -2, label %head
    i32 3, label %jump
  ], !llvm.loop !14

jump:
  indirectbr ptr blockaddress(@control, %exit), [label %exit, label %head]

dead:
  unreachable
}

attributes #0 = { nounwind alignstack=8 memory(argmem: read) "key"="a\0Ab" "flag" }
attributes #1 = { allocsize(1) uwtable(sync) }

!odd\20name = !{!0, !1}
!llvm.module.flags = !{!3}
!llvm.dbg.cu = !{!4}

!0 = !{}
!1 = distinct !{!1, null, !"s", i32 1, ptr @f, !2}
!2 = !{!0}
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !5, emissionKind: FullDebug)
!5 = !DIFile(filename: "k.cl", directory: "")
!6 = !{!"sp"}
!7 = distinct !DISubprogram(name: "control", scope: null, file: !5, line: 1, type: !8, flags: DIFlagPrototyped | DIFlagArtificial, spFlags: DISPFlagDefinition, unit: !4, templateParams: !9)
!8 = !DISubroutineType(types: !0)
!9 = !{!10}
!10 = !DITemplateValueParameter(name: "n", value: i32 -3)
!11 = !DILocalVariable(name: "v", scope: !7)
!12 = !DILocation(line: 7, column: 2, scope: !7)
!13 = !DILabel(scope: !7, name: "exit", file: !5, line: 7)
!14 = distinct !{!14, !15}
!15 = !{!"llvm.loop.unroll.count", i32 4}
