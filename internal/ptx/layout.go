package ptx

import (
	"fmt"
	"strings"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
)

// A Param is a parameter of an entry.
type Param struct {
	Kind         ParamKind
	Offset, Size int
	Query        ir.Query // for a LaunchValue; GroupID asks for the first group of this part
	Dim          int

	align int
}

// A ParamKind says what the launcher passes.
type ParamKind uint8

// The kinds of parameter.
const (
	ByValue     ParamKind = iota // the argument's bytes
	ByReference                  // the address of a copy of the argument's bytes
	Buffer                       // an address
	Local                        // a 32-bit offset into dynamic shared memory
	LaunchValue                  // a 64-bit answer to a query
)

const (
	// SharedAlign is the alignment of local arguments.
	SharedAlign = device.MemoryAlign
	// MaxAccess is the size of the widest load or store.
	MaxAccess = 16
)

const (
	dynamicShared = ".extern .shared .align 128 .b8 $dynamic[];\n"

	maxStaticShared = 48 << 10
	maxPrivate      = 512 << 10
	maxParamBytes   = 4096
	maxValueBytes   = maxParamBytes / 2 // in structs and vectors, which can go by reference instead
)

// A frame is a block of variables. None starts at its first byte, whose
// address may be zero and so would pass for a null pointer.
type frame struct {
	symbol      string
	size, align int64
}

func (fr *frame) add(size, align int64) (offset int64) {
	align = max(align, MaxAccess)
	offset = ir.AlignUp(max(fr.size, 1), align)
	fr.size, fr.align = min(offset+size, ir.MaxSize), max(fr.align, align)
	return offset
}

// layOut places the parameters and the variables, and puts each in its register.
func (e *emitter) layOut() {
	e.layOutVariables()
	valueBytes := 0
	for i, p := range e.f.Params {
		v := p.Value
		switch kind, t := device.KindOf(e.f, i), e.f.Type(v); {
		case kind == device.Local:
			e.kernel.Shared = max(e.kernel.Shared, 1)
			e.op("add.u32", e.reg(v), e.temp(b32, "mov.u32", "$dynamic"), e.temp(b32, "ld.param.u32", e.addParam(Param{Kind: Local, Size: 4, align: 4})))
		case kind == device.Buffer && t.Space() == ir.Private:
			e.refuse(v, "the private pointer parameter %s", device.ParamName(e.f, i))
		case kind == device.Buffer:
			e.op("ld.param.u64", e.reg(v), e.addParam(Param{Kind: Buffer, Size: 8, align: 8}))
		case t.IsPtr():
			size, align := device.ByValue(e.f, i)
			if e.escapes[i] || valueBytes+int(size) > maxValueBytes {
				e.op("ld.param.u64", e.reg(v), e.addParam(Param{Kind: ByReference, Size: 8, align: 8}))
				break
			}
			valueBytes += int(size)
			e.addParam(Param{Kind: ByValue, Size: max(int(size), 1), align: int(min(align, MaxAccess))})
			e.op("mov.u64", e.reg(v), paramName(i))
		case t == ir.I1:
			e.op("setp.ne.u32", e.reg(v), e.temp(b32, "ld.param.u8", e.addParam(Param{Size: 1, align: 1})), "0")
		default:
			e.op("ld.param"+memoryType(t.Bytes()), e.reg(v), e.addParam(Param{Size: t.Bytes(), align: t.Bytes()}))
		}
	}
}

func (e *emitter) layOutVariables() {
	f, m := e.f, e.f.Module
	e.private.symbol, e.shared.symbol = "$private", "$shared"
	offsets := make([]int64, f.NumValues())
	for v := range ir.Value(f.NumValues()) {
		switch in := f.Inst(v); {
		case !e.live[v]:
		case in.Op == ir.OpAlloca:
			t := ir.Type(in.Aux)
			offsets[v] = e.private.add(m.Types.Size(t), max(ir.Access(in.Sub).Align(), m.Types.Align(t)))
		case in.Op == ir.OpGlobalAddr && m.Globals[in.Aux].Space == ir.Local:
			g := m.Globals[in.Aux]
			offsets[v] = e.shared.add(m.Types.Size(g.Type), device.AlignOf(m, g))
		}
	}
	e.reserveShared()
	e.reserveTables()
	if e.private.size > maxPrivate {
		e.refuse(ir.None, "%d bytes of private memory, more than %d,", e.private.size, maxPrivate)
	}
	if e.kernel.StaticShared = int(ir.AlignUp(e.shared.size, SharedAlign)); e.kernel.StaticShared > maxStaticShared {
		if e.shared.align > SharedAlign {
			e.refuse(ir.None, "so much local memory with an alignment of %d", e.shared.align)
		}
		e.kernel.Shared, e.kernel.StaticShared = e.kernel.StaticShared, 0
		e.shared = frame{symbol: "$dynamic"}
	}
	for v := range ir.Value(f.NumValues()) {
		switch in := f.Inst(v); {
		case !e.live[v]:
		case in.Op == ir.OpAlloca:
			e.op("add.u32", e.reg(v), e.temp(b32, "mov.u32", e.private.symbol), decimal(offsets[v]))
		case in.Op != ir.OpGlobalAddr:
		case m.Globals[in.Aux].Space == ir.Local:
			e.op("add.u32", e.reg(v), e.temp(b32, "mov.u32", e.shared.symbol), decimal(offsets[v]))
		case e.statics != "":
			e.op("add.u64", e.reg(v), e.temp(b64, "mov.u64", e.statics), decimal(int64(e.cfg.Statics[in.Aux])))
		default:
			e.op("mov.u64", e.reg(v), decimal(int64(e.cfg.Statics[in.Aux])))
		}
	}
}

// addParam returns the new parameter as the operand of a load.
func (e *emitter) addParam(p Param) string {
	k := &e.kernel
	p.Offset = ir.AlignUp(k.ParamBytes, p.align)
	k.Params, k.ParamBytes = append(k.Params, p), p.Offset+p.Size
	if k.ParamBytes > maxParamBytes {
		e.refuse(ir.None, "more than %d bytes of parameters", maxParamBytes)
	}
	return "[" + paramName(len(k.Params)-1) + "]"
}

func paramName(i int) string { return "$param" + decimal(int64(i)) }

// launchValue returns a register of class c with something that only the launcher knows.
func (e *emitter) launchValue(c class, q ir.Query, dim int) string {
	load := "ld.param.u" + c.bits()
	for i, p := range e.kernel.Params {
		if p.Kind == LaunchValue && p.Query == q && p.Dim == dim {
			return e.temp(c, load, "["+paramName(i)+"]")
		}
	}
	return e.temp(c, load, e.addParam(Param{Kind: LaunchValue, Size: 8, align: 8, Query: q, Dim: dim}))
}

// block returns the threads that run a group. One that is too deep is laid out in a row.
func block(local [3]int) [3]int {
	if local[2] > maxBlockZ {
		return [3]int{local[0] * local[1] * local[2], 1, 1}
	}
	return local
}

func (e *emitter) query(v ir.Value) {
	in := e.f.Inst(v)
	c, dim := classOf(in.Type), int(in.Aux)
	special := func(name string) string {
		return e.resize(e.temp(b32, "mov.u32", name+"."+"xyz"[dim:dim+1]), b32, c)
	}
	var x string
	switch q, local := ir.Query(in.Sub), e.cfg.Local; {
	case q == ir.LocalID && e.kernel.Block != local:
		row := e.temp(b32, "div.u32", e.temp(b32, "mov.u32", "%tid.x"), decimal(int64([3]int{1, local[0], local[0] * local[1]}[dim])))
		x = e.resize(e.temp(b32, "rem.u32", row, decimal(int64(local[dim]))), b32, c)
	case q == ir.LocalID:
		x = special("%tid")
	case q == ir.LocalSize && local[dim] != 0:
		x = decimal(int64(local[dim]))
	case q == ir.LocalSize:
		x = special("%ntid")
	case q == ir.GroupID && e.cfg.Split:
		x = e.temp(c, "add.u"+c.bits(), special("%ctaid"), e.launchValue(c, q, dim))
	case q == ir.GroupID:
		x = special("%ctaid")
	case q == ir.NumGroups && !e.cfg.Split:
		x = special("%nctaid")
	case q == ir.GlobalID:
		e.refuse(v, "a global id that has not been specialised")
	default:
		x = e.launchValue(c, q, dim)
	}
	e.op("mov.u"+c.bits(), e.reg(v), x)
}

// entry wraps the instructions in their declarations.
func (e *emitter) entry() string {
	var w strings.Builder
	k := &e.kernel
	w.Grow(len(e.text) + 1024)
	if k.Shared > 0 {
		fmt.Fprintf(&w, "\n// The first %d bytes of dynamic shared memory are the kernel's own.", ir.AlignUp(k.Shared, SharedAlign))
	}
	fmt.Fprintf(&w, "\n.visible .entry %s(\n", k.Entry)
	for i, p := range k.Params {
		if i < len(e.f.Params) && p.Kind == ByValue && e.f.Type(e.f.Params[i].Value).IsPtr() {
			fmt.Fprintf(&w, "\t.param .align %d .b8 %s[%d]", p.align, paramName(i), p.Size)
		} else {
			fmt.Fprintf(&w, "\t.param .u%d %s", 8*p.Size, paramName(i))
		}
		if i < len(k.Params)-1 {
			w.WriteByte(',')
		}
		fmt.Fprintf(&w, " // %s\n", e.describe(i))
	}
	// Either directive makes the assembler use no more registers than so many threads can have.
	if k.Block == [3]int{} {
		fmt.Fprintf(&w, ")\n.maxntid %d, 1, 1\n{\n", MaxGroupSize)
	} else {
		fmt.Fprintf(&w, ")\n.reqntid %d, %d, %d\n{\n", k.Block[0], k.Block[1], k.Block[2])
	}
	for c, n := range e.count {
		if n > 0 {
			fmt.Fprintf(&w, "\t.reg %s %s<%d>;\n", classes[c].typ, classes[c].prefix, n)
		}
	}
	if e.private.size > 0 {
		fmt.Fprintf(&w, "\t.local .align %d .b8 $private[%d];\n", e.private.align, ir.AlignUp(e.private.size, MaxAccess))
	}
	if e.shared.size > 0 {
		fmt.Fprintf(&w, "\t.shared .align %d .b8 $shared[%d];\n", e.shared.align, k.StaticShared)
	}
	w.Write(e.text)
	w.WriteString("}\n")
	return w.String()
}

func (e *emitter) describe(param int) string {
	p := e.kernel.Params[param]
	switch {
	case p.Kind == LaunchValue && p.Query == ir.GroupID:
		return fmt.Sprintf("the first group_id(%d)", p.Dim)
	case p.Kind == LaunchValue && p.Query == ir.WorkDim:
		return p.Query.String()
	case p.Kind == LaunchValue:
		return fmt.Sprintf("%v(%d)", p.Query, p.Dim)
	}
	prefix := [...]string{ByReference: "the address of ", Local: "the offset in dynamic shared memory of "}[p.Kind]
	return fmt.Sprintf("%s%+q", prefix, device.ParamName(e.f, param))
}
