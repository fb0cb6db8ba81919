package parse

import (
	"strings"

	"github.com/weftcompute/weft/internal/clc/pp"
	"github.com/weftcompute/weft/internal/clc/tree"
	"github.com/weftcompute/weft/internal/clc/types"
)

// The keywords. Those up to kwAlignas start a type name, and those up to kwAuto a declaration.
const (
	kwVoid = pp.NumKinds + iota
	kwBool
	kwChar
	kwShort
	kwInt
	kwLong
	kwHalf
	kwFloat
	kwDouble
	kwSigned
	kwUnsigned
	kwStruct
	kwUnion
	kwEnum
	kwTypeof
	kwAtomic
	kwUnsupported

	kwPrivate // in the order of types.Space
	kwGlobal
	kwConstant
	kwLocal
	kwGeneric
	kwConst
	kwVolatile
	kwRestrict
	kwIgnored // a qualifier that changes nothing here
	kwAttribute
	kwAlignas

	kwTypedef
	kwExtern
	kwStatic
	kwInline
	kwKernel
	kwNoreturn
	kwAutoType
	kwStaticAssert
	kwAuto

	kwIf
	kwElse
	kwFor
	kwWhile
	kwDo
	kwSwitch
	kwCase
	kwDefault
	kwBreak
	kwContinue
	kwGoto
	kwReturn
	kwAsm
	kwSizeof
	kwAlignof
	kwVecStep
	kwSelection // _Generic
	kwExtension
	kwTrue
	kwFalse
)

// keyword is a table, written as a switch so that nothing is built at start-up
func keyword(text string) pp.Kind {
	switch text {
	case "void":
		return kwVoid
	case "bool", "_Bool":
		return kwBool
	case "char":
		return kwChar
	case "short":
		return kwShort
	case "int":
		return kwInt
	case "long":
		return kwLong
	case "half", "_Float16", "__fp16":
		return kwHalf
	case "float":
		return kwFloat
	case "double":
		return kwDouble
	case "signed", "__signed", "__signed__":
		return kwSigned
	case "unsigned":
		return kwUnsigned
	case "struct":
		return kwStruct
	case "union":
		return kwUnion
	case "enum":
		return kwEnum
	case "__typeof", "__typeof__":
		return kwTypeof
	case "_Atomic":
		return kwAtomic
	case "_Complex", "__complex__", "_Imaginary", "__int128", "_BitInt", "_Thread_local", "__label__":
		return kwUnsupported
	case "private", "__private":
		return kwPrivate
	case "global", "__global":
		return kwGlobal
	case "constant", "__constant":
		return kwConstant
	case "local", "__local":
		return kwLocal
	case "generic", "__generic":
		return kwGeneric
	case "const", "__const", "__const__":
		return kwConst
	case "volatile", "__volatile", "__volatile__":
		return kwVolatile
	case "restrict", "__restrict", "__restrict__":
		return kwRestrict
	case "_Nonnull", "_Nullable", "read_only", "__read_only", "write_only", "__write_only", "read_write", "__read_write":
		return kwIgnored
	case "__attribute__", "__attribute":
		return kwAttribute
	case "_Alignas":
		return kwAlignas
	case "typedef":
		return kwTypedef
	case "extern":
		return kwExtern
	case "static":
		return kwStatic
	case "inline", "__inline", "__inline__":
		return kwInline
	case "kernel", "__kernel":
		return kwKernel
	case "_Noreturn":
		return kwNoreturn
	case "__auto_type":
		return kwAutoType
	case "_Static_assert":
		return kwStaticAssert
	case "auto", "register":
		return kwAuto
	case "if":
		return kwIf
	case "else":
		return kwElse
	case "for":
		return kwFor
	case "while":
		return kwWhile
	case "do":
		return kwDo
	case "switch":
		return kwSwitch
	case "case":
		return kwCase
	case "default":
		return kwDefault
	case "break":
		return kwBreak
	case "continue":
		return kwContinue
	case "goto":
		return kwGoto
	case "return":
		return kwReturn
	case "__asm", "__asm__":
		return kwAsm
	case "sizeof":
		return kwSizeof
	case "_Alignof", "__alignof", "__alignof__":
		return kwAlignof
	case "vec_step":
		return kwVecStep
	case "_Generic":
		return kwSelection
	case "__extension__":
		return kwExtension
	case "true":
		return kwTrue
	case "false":
		return kwFalse
	}
	return pp.Ident
}

// isSoft reports whether t is a GNU keyword that C leaves to programs, and this one has not declared.
func (p *parser) isSoft(t pp.Token, word string) bool {
	return t.Kind == pp.Ident && p.Text(t.Name) == word && p.lookup(t.Name) == nil
}

// predeclared returns the type or constant that OpenCL C's header calls name, or nil.
func (p *parser) predeclared(name string) *tree.Symbol {
	if t, ok := p.predeclaredType(name); ok {
		return p.symbol(tree.Typedef, name, t, 0)
	}
	n, ok := memoryConstant(name)
	if !ok {
		return nil
	}
	s := p.symbol(tree.Enumerator, name, intType, 0)
	s.Known, s.Value.Bits = true, n
	return s
}

func (p *parser) predeclaredType(name string) (types.Type, bool) {
	switch name {
	case "size_t", "uintptr_t":
		return sizeType, true
	case "ptrdiff_t", "intptr_t":
		return longType, true
	case "cl_mem_fence_flags":
		return types.Of(types.UInt), true
	case "event_t":
		return types.Of(types.Event), true
	case "memory_order":
		return enumOnce(&p.memoryOrder, name), true
	case "memory_scope":
		return enumOnce(&p.memoryScope, name), true
	case "atomic_flag":
		name = "atomic_int"
	}
	if rest, ok := strings.CutPrefix(name, "atomic_"); ok {
		t, ok := p.predeclaredType(rest)
		return t.Qualified(types.Atomic, types.NoSpace), ok && t.IsNumber() && t.Qual == 0 && t.Kind >= types.Int && !t.IsEnum()
	}
	return types.Named(name)
}

func enumOnce(t *types.Type, name string) types.Type {
	if t.Detail == nil {
		*t = types.Tagged("enum", "")
		t.Tag.Alias, t.Tag.Complete = name, true
	}
	return *t
}

// memoryConstant gives the memory orders and scopes the numbers that clang gives them.
func memoryConstant(name string) (uint64, bool) {
	switch name {
	case "memory_order_relaxed", "memory_scope_work_item":
		return 0, true
	case "memory_scope_work_group":
		return 1, true
	case "memory_order_acquire", "memory_scope_device":
		return 2, true
	case "memory_order_release", "memory_scope_all_svm_devices", "memory_scope_all_devices":
		return 3, true
	case "memory_order_acq_rel", "memory_scope_sub_group":
		return 4, true
	case "memory_order_seq_cst":
		return 5, true
	}
	return 0, false
}

// refuseFeature fails if the undeclared name belongs to a part of OpenCL C that weft leaves out.
func (p *parser) refuseFeature(t pp.Token) {
	name := p.Text(t.Name)
	has := func(prefixes ...string) bool {
		for _, prefix := range prefixes {
			if strings.HasPrefix(name, prefix) {
				return true
			}
		}
		return false
	}
	switch {
	case has("image1d_", "image2d_", "image3d_", "sampler_t", "read_image", "write_image", "get_image_"):
		p.Fail(t.Pos, "images and samplers are not supported ('%s')", name)
	case name == "pipe", has("reserve_id_t", "read_pipe", "write_pipe", "get_pipe_", "reserve_read_pipe", "reserve_write_pipe"):
		p.Fail(t.Pos, "pipes are not supported ('%s')", name)
	case has("queue_t", "clk_event_t", "ndrange_", "enqueue_kernel", "enqueue_marker", "get_default_queue", "create_user_event", "get_kernel_"):
		p.Fail(t.Pos, "device-side enqueue is not supported ('%s')", name)
	case name == "__block":
		p.refuseBlock(t.Pos)
	}
}

func (p *parser) refuseBlock(pos pp.Pos) { p.Fail(pos, "blocks are not supported") }

var (
	voidType = types.Type{Kind: types.Void}
	boolType = types.Type{Kind: types.Bool}
	intType  = types.Type{Kind: types.Int}
	longType = types.Type{Kind: types.Long}
	sizeType = types.Type{Kind: types.ULong}
)
