; Groups of 2x3x100, deeper than a block can be, in a grid that is run in parts.
define spir_kernel void @grid(ptr addrspace(1) %out) {
  %y = call i32 @weft.local_id.i32(i32 1)
  store volatile i32 %y, ptr addrspace(1) %out, align 4
  %group = call i64 @weft.group_id.i64(i32 1)
  store volatile i64 %group, ptr addrspace(1) %out, align 8
  %groups = call i32 @weft.num_groups.i32(i32 1)
  store volatile i32 %groups, ptr addrspace(1) %out, align 4
  %offset = call i64 @weft.global_offset.i64(i32 2)
  store volatile i64 %offset, ptr addrspace(1) %out, align 8
  ret void
}
