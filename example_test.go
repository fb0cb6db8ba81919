package weft_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"testing/fstest"

	"github.com/weftcompute/weft"
)

func Example() {
	prog, err := weft.Compile(`
		kernel void saxpy(float a, global const float *x, global float *y) {
			size_t i = get_global_id(0);
			y[i] += a * x[i];
		}`)
	if err != nil {
		log.Fatal(err)
	}
	saxpy, err := prog.Kernel("saxpy")
	if err != nil {
		log.Fatal(err)
	}
	x, y := []float32{1, 2, 3, 4}, []float32{10, 20, 30, 40}
	if err := saxpy.Run(context.Background(), weft.Grid(len(x)), 2.0, x, y); err != nil {
		log.Fatal(err)
	}
	fmt.Println(y)
	// Output: [12 24 36 48]
}

// Each work-group sums its part of the input in local memory.
func ExampleLocal() {
	prog, err := weft.Compile(`
		kernel void sum(global const int *in, global int *sums, local int *part) {
			size_t i = get_local_id(0);
			part[i] = in[get_global_id(0)];
			for (size_t n = get_local_size(0) / 2; n > 0; n /= 2) {
				barrier(CLK_LOCAL_MEM_FENCE);
				if (i < n) part[i] += part[i + n];
			}
			if (i == 0) sums[get_group_id(0)] = part[0];
		}`)
	if err != nil {
		log.Fatal(err)
	}
	sum, err := prog.Kernel("sum")
	if err != nil {
		log.Fatal(err)
	}
	in, sums := []int32{1, 2, 3, 4, 5, 6, 7, 8}, make([]int32, 2)
	if err := sum.Run(context.Background(), weft.Grid(8).Group(4), in, sums, weft.Local[int32](4)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(sums)
	// Output: [10 26]
}

// A buffer stays on its device from one launch to the next.
func ExampleBuffer() {
	prog, err := weft.Compile(`kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }`)
	if err != nil {
		log.Fatal(err)
	}
	twice, err := prog.Kernel("twice")
	if err != nil {
		log.Fatal(err)
	}
	data := []int32{1, 1, 1, 1}
	buf, err := weft.BufferOf(prog.Device(), data)
	if err != nil {
		log.Fatal(err)
	}
	defer buf.Close()
	for i := range buf.Len() {
		tail := buf.Slice(i, buf.Len())
		if err := twice.Run(context.Background(), weft.Grid(tail.Len()), tail); err != nil {
			log.Fatal(err)
		}
	}
	if err := buf.Read(data); err != nil {
		log.Fatal(err)
	}
	fmt.Println(data)
	// Output: [2 4 8 16]
}

// Structs are passed as Go structs of the same layout, and vectors as arrays.
func ExampleKernel_Run() {
	prog, err := weft.Compile(`
		typedef struct { float2 position; float mass; int id; } body;
		kernel void move(global body *bodies, float2 by) { bodies[get_global_id(0)].position += by; }`)
	if err != nil {
		log.Fatal(err)
	}
	move, err := prog.Kernel("move")
	if err != nil {
		log.Fatal(err)
	}
	type body struct {
		Position [2]float32
		Mass     float32
		ID       int32
	}
	bodies := []body{{Mass: 5, ID: 1}, {Position: [2]float32{3, 3}, Mass: 7, ID: 2}}
	fmt.Println(move.Run(context.Background(), weft.Grid(2), bodies, [2]float32{1, -1}), bodies)
	fmt.Println(move.Run(context.Background(), weft.Grid(2), bodies, 1.5))
	// Output:
	// <nil> [{[1 -1] 5 1} {[4 2] 7 2}]
	// kernel move: parameter by (float2): got float64; pass [2]float32
}

// OpenCL C calls a function in LLVM IR, and includes a header from a file system.
func ExampleCompileFiles() {
	headers := fstest.MapFS{"scale.h": {Data: []byte("int scale(int);")}}
	prog, err := weft.CompileFiles([]weft.File{
		{Name: "main.cl", Source: `
			#include "scale.h"
			kernel void fill(global int *out) { out[get_global_id(0)] = scale(get_global_id(0)) + BIAS; }`},
		{Name: "scale.ll", Source: `
			target triple = "spir64"
			define spir_func i32 @scale(i32 %x) {
				%y = mul i32 %x, 10
				ret i32 %y
			}`},
	}, weft.Includes(headers), weft.Define("BIAS", 5))
	if err != nil {
		log.Fatal(err)
	}
	fill, err := prog.Kernel("fill")
	if err != nil {
		log.Fatal(err)
	}
	out := make([]int32, 3)
	fmt.Println(fill.Run(context.Background(), weft.Grid(3), out), out)
	// Output: <nil> [5 15 25]
}

func ExampleProgram_Kernels() {
	prog, err := weft.Compile(`
		kernel void clear(global float4 *x) {}
		kernel void count(global const uchar *text, uint n, local int *bins) {}`)
	if err != nil {
		log.Fatal(err)
	}
	for _, k := range prog.Kernels() {
		fmt.Println(k)
	}
	// Output:
	// clear(global float4* x)
	// count(global const uchar* text, uint n, local int* bins)
}

// The interpreter says where a kernel leaves its buffer.
func ExampleOpen() {
	interp, err := weft.Open("interp")
	if err != nil {
		log.Fatal(err)
	}
	prog, err := weft.Compile(`kernel void shift(global int *x) { x[get_global_id(0) + 1] = 0; }`, weft.On(interp))
	if err != nil {
		log.Fatal(err)
	}
	shift, err := prog.Kernel("shift")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(shift.Run(context.Background(), weft.Grid(4), make([]int32, 4)))
	// Output: source:1: kernel shift, work-item 3: write out of bounds: index 4 of buffer x, which has length 4
}

func ExampleOutput() {
	var text strings.Builder
	prog, err := weft.Compile(`kernel void show(float4 v) { printf("%.1v4hlf", v * v); }`, weft.Output(&text))
	if err != nil {
		log.Fatal(err)
	}
	show, err := prog.Kernel("show")
	if err != nil {
		log.Fatal(err)
	}
	if err := show.Run(context.Background(), weft.Grid(1), [4]float32{1, 2, 3, 4}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(text.String())
	// Output: 1.0,4.0,9.0,16.0
}

func ExampleCheck() {
	prog, err := weft.Compile(`kernel void sum(global const int *x, global int *total) {
		*total += x[get_global_id(0)];
	}`, weft.Check())
	if err != nil {
		log.Fatal(err)
	}
	sum, err := prog.Kernel("sum")
	if err != nil {
		log.Fatal(err)
	}
	err = sum.Run(context.Background(), weft.Grid(3), []int32{1, 2, 3}, []int32{0})
	if fault, ok := errors.AsType[*weft.Fault](err); ok {
		fmt.Println(fault.Where, fault.Item, fault.What)
	}
	// Output:
	// source:2 [1] data race: its read of index 0 of buffer total is not ordered with the write by work-item 0 at source:2
}
