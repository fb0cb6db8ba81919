package ptx

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/builtin"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/opt"
)

// Listing returns one PTX module with all the kernels and variables of the
// linked module m, fit for any launch within CUDA's limits. It needs no GPU.
func Listing(m *ir.Module) (_ string, err error) {
	defer device.Recover(&err, "compiling "+m.Name+" to PTX")
	// The variables are placed at two addresses: the words that differ are pointers.
	home, away := &image{}, &image{base: 1 << 40}
	atHome, atAway := device.NewStatics(home), device.NewStatics(away)
	var entries strings.Builder
	modern := false
	for _, kernel := range m.Funcs {
		if !kernel.IsKernel() || kernel.IsDecl() {
			continue
		}
		f, err := device.Flat(kernel, builtin.PTX)
		if err != nil {
			return "", err
		}
		offsets, err := atHome.Place(f.Module)
		if err != nil {
			return "", err
		}
		if _, err := atAway.Place(f.Module); err != nil {
			return "", err
		}
		opt.Specialise(f, opt.Facts{Local: f.ReqdGroupSize})
		opt.Optimise(f)
		k, err := compile(f, Config{Statics: offsets}, "$statics")
		if err != nil {
			return "", err
		}
		entries.WriteString(k.Text)
		modern = modern || k.modern
	}
	statics, err := declare("$statics", home, away)
	if err != nil {
		return "", fmt.Errorf("%s: %w", m.Name, err)
	}
	return header(modern) + dynamicShared + statics + entries.String(), nil
}

// declare returns the variable that holds home, of which away is a moved copy.
func declare(symbol string, home, away *image) (string, error) {
	if home.size == 0 {
		return "", nil
	}
	var w strings.Builder
	declaration := fmt.Sprintf(".global .align %d .u64 %s[%d]", imageAlign, symbol, home.size/8)
	if !slices.Equal(home.data, away.data) { // an initialiser can name only what has been declared
		w.WriteString(".extern " + declaration + ";\n.visible ")
	}
	w.WriteString(declaration + " = {")
	for at := 0; at < len(home.data); at += 8 {
		if at > 0 {
			w.WriteByte(',')
		}
		if at%32 == 0 {
			w.WriteString("\n\t")
		}
		switch x := binary.LittleEndian.Uint64(home.data[at:]); binary.LittleEndian.Uint64(away.data[at:]) - x {
		case 0:
			fmt.Fprintf(&w, "%#x", x)
		case away.base:
			fmt.Fprintf(&w, "%s+%d", symbol, int64(x))
		default:
			return "", errors.New("a variable's initialiser holds a packed or altered address, which PTX text cannot")
		}
	}
	if len(home.data) == 0 {
		w.WriteByte('0')
	}
	w.WriteString("\n};\n")
	return w.String(), nil
}

// An image is a device that only has memory, all in one piece.
type image struct {
	device.Device
	base uint64
	size int
	data []byte // whole words, up to the last that was written
}

const imageAlign = 4096

func (*image) Info() *device.Info { return &device.Info{Name: "a PTX file", GlobalMemory: 1 << 30} }

func (im *image) Alloc(size int) (device.Memory, error) {
	part := &imagePart{image: im, start: im.size}
	im.size += ir.AlignUp(size, device.MemoryAlign)
	return part, nil
}

type imagePart struct {
	device.Memory
	image *image
	start int
}

func (p *imagePart) Addr() uint64 { return p.image.base + uint64(p.start) }
func (p *imagePart) Free()        {}

func (p *imagePart) Write(from []byte, offset int) error {
	im, start := p.image, p.start+offset
	if more := ir.AlignUp(start+len(from), 8) - len(im.data); more > 0 {
		im.data = slices.Grow(im.data, more)[:len(im.data)+more]
	}
	copy(im.data[start:], from)
	return nil
}
