; global: 1024
; local: 32
; expect: 1024 1149239296 4 6 1 1 0
; Every work-item of many groups takes part in each of these.
define spir_kernel void @test(ptr addrspace(1) %out) {
  %p1 = getelementptr i32, ptr addrspace(1) %out, i32 1
  %p2 = getelementptr i32, ptr addrspace(1) %out, i32 2
  %p3 = getelementptr i32, ptr addrspace(1) %out, i32 3
  %p4 = getelementptr i32, ptr addrspace(1) %out, i32 4
  %p5 = getelementptr i32, ptr addrspace(1) %out, i32 5
  %p6 = getelementptr i32, ptr addrspace(1) %out, i32 6
  atomicrmw add ptr addrspace(1) %out, i32 1 monotonic
  atomicrmw fadd ptr addrspace(1) %p1, float 1.0 monotonic
  atomicrmw uinc_wrap ptr addrspace(1) %p2, i32 9 monotonic
  atomicrmw udec_wrap ptr addrspace(1) %p3, i32 9 monotonic
  %pair = cmpxchg ptr addrspace(1) %p4, i32 0, i32 1 seq_cst seq_cst
  %won = extractvalue { i32, i1 } %pair, 1
  %count = zext i1 %won to i32
  atomicrmw add ptr addrspace(1) %p5, i32 %count monotonic
  atomicrmw nand ptr addrspace(1) %p6, i32 -1 monotonic
  ret void
}
