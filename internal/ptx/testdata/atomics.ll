define spir_kernel void @atomics(ptr addrspace(1) %p, ptr addrspace(3) %l, float %x) {
  %a = load atomic i32, ptr addrspace(1) %p syncscope("device") seq_cst, align 4
  store atomic i32 %a, ptr addrspace(1) %p syncscope("workgroup") release, align 4
  %unused = atomicrmw sub ptr addrspace(3) %l, i32 %a monotonic, align 4
  %b = atomicrmw umax ptr addrspace(1) %p, i32 7 syncscope("device") acq_rel, align 4
  fence syncscope("device") acquire
  ; A tiny term takes a loop, since the hardware would flush it.
  %c = atomicrmw fadd ptr addrspace(1) %p, float %x syncscope("device") monotonic, align 4
  ret void
}
