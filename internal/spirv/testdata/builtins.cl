// Builtins of OpenCL C 2.0 that no device of weft runs.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_gl_msaa_sharing : enable
#pragma OPENCL EXTENSION cl_khr_mipmap_image : enable

constant sampler_t linear = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;

float4 sample(read_only image2d_t image, sampler_t s, float2 at) { return read_imagef(image, s, at); }

kernel void images(read_only image2d_t a, write_only image3d_t b, read_write image1d_buffer_t c, read_only image2d_array_t d,
                   read_only image2d_depth_t e, read_only image2d_msaa_t m, sampler_t s, global int *out) {
  float4 texel = sample(a, s, 0.5f) + read_imagef(a, linear, (float2)0.25f, 1.0f) + read_imagef(a, s, (float2)0, (float2)1, (float2)2);
  texel += read_imagef(e, s, (int2)1) + read_imagef(e, (int2)1) + read_imagef(m, (int2)0, 1) + convert_float4(read_imageh(a, (int2)0));
  write_imagef(b, get_image_dim(b), texel);
  write_imageui(c, 1, read_imageui(c, 0) + as_uint4(read_imagei(d, s, (int4)0)));
  *out = get_image_width(c) + get_image_height(a) + get_image_depth(b) + get_image_array_size(d) + get_image_dim(d).y +
         get_image_channel_order(a) + get_image_channel_data_type(b) + get_image_num_samples(m) + get_image_num_mip_levels(a);
}

kernel void pipes(read_only pipe int in, write_only pipe int to, global int *out) {
  reserve_id_t id = work_group_reserve_read_pipe(in, 2);
  if (is_valid_reserve_id(id))
    out[1] = read_pipe(in, id, 1, out) + write_pipe(to, out) + get_pipe_num_packets(in) + get_pipe_max_packets(to);
  work_group_commit_read_pipe(in, id);
  commit_write_pipe(to, reserve_write_pipe(to, 1));
}

kernel void enqueues(global int *out) {
  queue_t queue = get_default_queue();
  size_t sizes[2] = {4, 4};
  clk_event_t gate = create_user_event(), done;
  enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(8), ^{ out[0] = 1; });
  enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_2D(sizes, sizes), 1, &gate, &done, ^(local void *p) { out[1] = 2; }, 16u);
  out[2] = get_kernel_work_group_size(^{ out[3] = 3; }) + is_valid_event(gate) + enqueue_marker(queue, 1, &done, &gate);
  set_user_event_status(gate, 0);
  release_event(gate);
}

kernel void groups(global int *out, global float *f, global uint *u) {
  *out = work_group_all(*out) + work_group_broadcast(*out, 1, 2) + work_group_scan_exclusive_min(*u) + sub_group_any(*out) +
         sub_group_broadcast(*out, 1) + get_sub_group_size() + get_enqueued_local_size(1) + get_local_linear_id() + get_fence(out);
  *f = work_group_reduce_add(*f) + sub_group_scan_inclusive_max(*f);
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  prefetch(f, 4);
  printf("%d %s\n", to_local(out) != 0, "text");
}
