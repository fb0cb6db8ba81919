; The engine's runtime, as a CUDA compiler would leave it: for NVIDIA's triple, with
; its intrinsics, and with pointers that may point into any memory.
target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
declare void @llvm.nvvm.barrier0()

define i32 @thread() {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  ret i32 %thread
}

define i32 @threads() {
  %threads = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  ret i32 %threads
}

define i32 @first_row() {
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %threads = call i32 @threads()
  %thread = call i32 @thread()
  %base = mul i32 %block, %threads
  %row = add i32 %base, %thread
  ret i32 %row
}

define i32 @row_step() {
  %blocks = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
  %threads = call i32 @threads()
  %step = mul i32 %blocks, %threads
  ret i32 %step
}

define void @sync() convergent {
  call void @llvm.nvvm.barrier0()
  ret void
}

define void @add_i32(ptr %slot, i32 %value) {
  %old = atomicrmw add ptr %slot, i32 %value monotonic
  ret void
}

define void @add_i64(ptr %slot, i64 %value) {
  %old = atomicrmw add ptr %slot, i64 %value monotonic
  ret void
}
