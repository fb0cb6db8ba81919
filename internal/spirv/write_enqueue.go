package spirv

import (
	"strings"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// This file writes the functions that clang calls for pipes, and to enqueue kernels from a device.

func (w *writer) pipeLowering(name string) lowering {
	rest, ok := strings.CutPrefix(name, "__")
	if !ok || !strings.Contains(rest, "_pipe") {
		return nil
	}
	var lead []uint32
	prefix, access := "", bit(strings.Contains(rest, "write") || strings.HasSuffix(rest, "_wo"))
	for scope, group := range [...]string{spec.ScopeWorkgroup: "work_group_", spec.ScopeSubgroup: "sub_group_"} {
		if after, ok := strings.CutPrefix(rest, group); ok && group != "" {
			rest, prefix, lead = after, "Group", []uint32{uint32(scope)}
		}
	}
	op, ok := spec.OpNamed(prefix + map[string]string{
		"read_pipe_2": "ReadPipe", "write_pipe_2": "WritePipe", "read_pipe_4": "ReservedReadPipe", "write_pipe_4": "ReservedWritePipe",
		"read_pipe_2_bl": "ReadPipeBlockingINTEL", "write_pipe_2_bl": "WritePipeBlockingINTEL",
		"reserve_read_pipe": "ReserveReadPipePackets", "reserve_write_pipe": "ReserveWritePipePackets",
		"commit_read_pipe": "CommitReadPipe", "commit_write_pipe": "CommitWritePipe",
		"get_pipe_num_packets": "GetNumPipePackets", "get_pipe_max_packets": "GetMaxPipePackets",
	}[strings.TrimSuffix(strings.TrimSuffix(rest, "_ro"), "_wo")])
	if !ok || !w.can(op.Entry()) {
		return nil
	}
	return func(c *call) val {
		args, t := c.rest(0), c.result
		if c.arg(0).Kind() != ir.KindHandle {
			args[0] = c.argAs(0, c.handle("Pipe", access))
		}
		if strings.HasPrefix(rest, "commit") || strings.HasSuffix(rest, "_4") {
			args[1] = c.argAs(1, c.handle("ReserveId"))
		}
		if strings.HasPrefix(rest, "reserve") {
			t = c.handle("ReserveId")
		}
		return c.generic(op, t, append(mapped(lead, c.uint), args...))
	}
}

func enqueueLowering(name string) lowering {
	query := func(op spec.Op, hasRange bool) lowering {
		return func(c *call) val {
			if hasRange {
				return c.generic(op, c.result, append([]val{c.arg(0)}, c.invocation(1)...))
			}
			return c.generic(op, c.result, c.invocation(0))
		}
	}
	switch name {
	case "__enqueue_kernel_basic", "__enqueue_kernel_basic_events", "__enqueue_kernel_varargs", "__enqueue_kernel_events_varargs":
		return func(c *call) val {
			return c.enqueue(strings.Contains(name, "events"), strings.HasSuffix(name, "varargs"))
		}
	case "__get_kernel_work_group_size_impl":
		return query(spec.OpGetKernelWorkGroupSize, false)
	case "__get_kernel_preferred_work_group_size_multiple_impl":
		return query(spec.OpGetKernelPreferredWorkGroupSizeMultiple, false)
	case "__get_kernel_max_sub_group_size_for_ndrange_impl":
		return query(spec.OpGetKernelNDrangeMaxSubGroupSize, true)
	case "__get_kernel_sub_group_count_for_ndrange_impl":
		return query(spec.OpGetKernelNDrangeSubGroupCount, true)
	}
	return nil
}

// invoked returns the function that v is the address of, as the operand that names it.
func (w *writer) invoked(v ir.Value) (val, bool) {
	if in := w.f.Inst(w.stripCasts(v)); in.Op == ir.OpFuncAddr {
		return val{id: w.functionOf(w.m.Funcs[in.Aux])}, true
	}
	return val{}, false
}

// invocation returns the operands for the block whose function and data are the arguments from i on.
func (c *call) invocation(i int) []val {
	data := c.arg(i + 1)
	function, ok := c.invoked(c.args[i])
	if !ok {
		failf("%s needs a block that is known", c.callee.Name)
	}
	t := c.value(c.stripCasts(c.args[i+1])).pointee
	return []val{function, c.repoint(data, ir.I8), c.uint(uint32(c.types.Size(t))), c.uint(uint32(c.types.Align(t)))}
}

func (c *call) eventList(i int) val {
	return c.argAs(i, pointerTo(c.handle("DeviceEvent").Type, ir.Generic))
}

func (c *call) enqueue(hasEvents, hasSizes bool) val {
	none := c.null(pointerTo(c.handle("DeviceEvent").Type, ir.Generic))
	args, next := []val{c.argAs(0, c.handle("Queue")), c.arg(1), c.arg(2), c.uint(0), none, none}, 3
	if hasEvents {
		args[3], args[4], args[5], next = c.arg(3), c.eventList(4), c.eventList(5), 6
	}
	args = append(args, c.invocation(next)...)
	if hasSizes {
		sizes := c.repoint(c.arg(next+3), c.size)
		for i := range min(c.literal(c.arg(next+2), "the number of local sizes"), maxWords) {
			args = append(args, c.op(spec.OpPtrAccessChain, sizes.typ, sizes.id, c.uint(uint32(i)).id))
		}
	}
	return c.generic(spec.OpEnqueueKernel, c.result, args)
}

// ndRange takes a global size, perhaps with a local size after it, and then perhaps an offset before it.
func (c *call) ndRange(dims int64) val {
	t := typ{Type: c.size}
	if dims > 1 {
		t.Type = c.types.Array(c.size, dims)
	}
	size := func(i int) val {
		switch {
		case i < 0 || i >= len(c.args):
			return c.null(t)
		case dims > 1:
			return c.load(c.arg(i), t)
		}
		return c.arg(i)
	}
	global := len(c.args) / 3
	return c.generic(spec.OpBuildNDRange, c.result, []val{size(global), size(global + 1), size(global - 1)})
}
