package icd

import (
	"hash/crc32"
	"os"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/weftcompute/weft/internal/icd/cl"
)

// binaryOf asks as a host does: for the sizes, and then through an array of pointers.
func (r *rig) binaryOf(p *Program) []byte {
	data := make([]byte, must(p.Info(cl.PROGRAM_BINARY_SIZES)).([]int)[0])
	pointers := make([]*byte, len(p.devices))
	pointers[0] = &data[0]
	must(Answer(unsafe.Slice((*byte)(unsafe.Pointer(&pointers[0])), 8*len(pointers)), must(p.Info(cl.PROGRAM_BINARIES))))
	return data
}

func (r *rig) fromBinary(data []byte) (*Program, error) {
	return r.ctx.NewProgramWithBinary([]*Device{r.q.dev}, [][]byte{data}, nil)
}

func (r *rig) built(p *Program, options string) *Program {
	r.Helper()
	if err := p.Build(nil, options, nil); err != nil {
		r.Fatal(err, r.log(p))
	}
	return p
}

func TestBinariesRunOnEveryDevice(t *testing.T) {
	r := defaultRig(t)
	fresh := r.binaryOf(r.built(must(r.ctx.NewProgram(string(must(os.ReadFile("testdata/version1.cl"))))), "-cl-kernel-arg-info"))
	for _, data := range [][]byte{fresh, must(os.ReadFile("testdata/version1.bin"))} {
		for _, name := range []string{"", "interp", "cuda:0"} {
			r := newRig(t, name, cl.DEVICE_TYPE_DEFAULT)
			p, b := must(r.fromBinary(data)), r.buffer(1, 4, 9, 16)
			r.want(cl.INVALID_PROGRAM_EXECUTABLE, errorOf(p.NewKernel("k")))
			k := must(r.built(p, "").NewKernel("k"))
			r.set(k, b, [2]int32{10, 1})
			r.ok(r.q.Launch(k, line(4), Sync{}))
			r.holds(r.q, b, 151, 111, 71, 41)
			if got := must(k.ArgInfo(1, cl.KERNEL_ARG_NAME)); got != "l" {
				t.Errorf("the parameter is named %q", got)
			}
		}
	}
}

func TestStoredObjectsAndLibrariesLink(t *testing.T) {
	r := defaultRig(t)
	stored := func(p *Program) *Program { return must(r.fromBinary(r.binaryOf(p))) }
	object := func(source string) *Program {
		p := must(r.ctx.NewProgram(source))
		r.ok(p.Compile(nil, "", nil, nil))
		return stored(p)
	}
	parts := []*Program{object("int four(void) { return 4; }"), object("int two(void) { return 2; }")}
	library := stored(must(r.ctx.Link(nil, "-create-library", parts, nil)))
	user := object("int four(void), two(void); kernel void k(global int *p) { *p = four() * 10 + two(); }")
	k, b := must(must(r.ctx.Link(nil, "", []*Program{user, library}, nil)).NewKernel("k")), r.buffer(0)
	r.set(k, b)
	r.ok(r.q.Task(k, Sync{}))
	r.holds(r.q, b, 42)
}

func TestDamagedBinaries(t *testing.T) {
	r, good := defaultRig(t), must(os.ReadFile("testdata/version1.bin"))
	for i := range good {
		flipped := slices.Clone(good)
		flipped[i] ^= 1 << (i % 8)
		r.want(cl.INVALID_BINARY, errorOf(r.fromBinary(flipped)))
		r.want(pick(i == 0, cl.INVALID_VALUE, cl.INVALID_BINARY), errorOf(r.fromBinary(good[:i])))
	}
	// With a right checksum: each field of the header, the module's size, and the bitcode's magic number.
	for at := 0; at < 32; at += 4 {
		data := slices.Clone(good[:len(good)-4])
		data[at] ^= 0x40
		r.want(cl.INVALID_BINARY, errorOf(r.fromBinary(littleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))))
	}
}

func TestSPIRV(t *testing.T) {
	r, il := defaultRig(t), must(os.ReadFile("testdata/constants.spv"))
	p, b := must(r.ctx.NewProgramWithIL(il)), r.buffer(0)
	gives := func(p *Program, want int32) {
		t.Helper()
		k := must(r.built(p, "").NewKernel("k"))
		r.set(k, b)
		r.ok(r.q.Task(k, Sync{}))
		r.holds(r.q, b, want)
		r.ok(k.Release())
	}
	gives(p, 5)
	r.ok(p.SetConstant(7, []byte{21, 0, 0, 0}))
	r.ok(p.SetConstant(8, []byte{2}))
	gives(p, 42)
	gives(must(r.fromBinary(r.binaryOf(p))), 42)

	r.want(cl.INVALID_SPEC_ID, p.SetConstant(9, []byte{1}))
	r.want(cl.INVALID_VALUE, p.SetConstant(7, []byte{1}))
	r.want(cl.INVALID_PROGRAM, must(r.ctx.NewProgram(digit)).SetConstant(7, nil))
	r.want(cl.INVALID_VALUE, errorOf(r.ctx.NewProgramWithIL([]byte(digit))))
	cut := must(r.ctx.NewProgramWithIL(il[:len(il)-12]))
	if r.want(cl.BUILD_PROGRAM_FAILURE, cut.Build(nil, "", nil)); !strings.Contains(r.log(cut), ilName) {
		t.Errorf("the log is %q", r.log(cut))
	}
}
