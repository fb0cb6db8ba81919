package amd64

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/testenv"
)

// A sample is an encoded instruction, and what a disassembler should see in it.
type sample struct {
	code     []byte
	name     string
	operands []string
}

func samples() (all []sample) {
	r := rand.New(rand.NewPCG(1, 2))
	for o := ret + 1; o < numOps; o++ {
		for range 60 {
			e := randomEncoding(r, o)
			all = append(all, sample{e.append(nil), e.name(), e.operands()})
		}
	}
	return all
}

func randomEncoding(r *rand.Rand, o op) *encoding {
	row := &table[o]
	e := &encoding{op: o, imm: oneOf(r, r.Int32N(128), 0x100+r.Int32N(0x7f00))}
	e.wide = row.narrow == 0 || row.wide != 0 && r.IntN(2) == 0
	extended := o.has(evex) && (!o.has(vex) || r.IntN(2) == 0)
	if !o.has(legacy | short | long) {
		lengths := []uint8{16, 32, 64}[pick(o.has(over256), 2, int(bit(o.has(over128)))):]
		e.length = oneOf(r, lengths[:len(lengths)-int(bit(!extended))]...)
	}
	register := func(kind byte) uint8 {
		if kind == 'k' {
			return 1 + uint8(r.IntN(7))
		}
		vectors := pick(extended, 32, 16)
		return uint8(r.IntN(max(map[byte]int{'r': 16, 'v': vectors, 'x': vectors}[kind], 1)))
	}
	e.reg, e.vvvv = register(row.fields[0]), register(row.fields[1])
	rm := row.fields[2]
	if e.inMemory = rm == 'm' || rm == 'x' || !o.has(noMemory) && r.IntN(2) == 0; !e.inMemory {
		e.rm = register(rm)
	}
	e.address = address{oneOf(r, register('r'), register('r'), absent), oneOf(r, register('r'), absent), uint8(r.IntN(4)),
		oneOf(r, 0, r.Int32N(256)-128, (r.Int32N(300)-150)<<r.IntN(7), int32(r.Uint32()))}
	if e.address.index == uint8(rsp) {
		e.address.index = absent
	}
	if rm == 'x' {
		e.reg, e.vvvv = e.reg&^3, pick(o.has(vex), e.vvvv&^3|1, 0) // a gather's registers must differ
		e.address.index, e.mask = register(rm)&^3|2, pick(extended, 1+uint8(r.IntN(7)), 0)
	}
	if e.address.index == absent {
		e.address.shift, e.address.base = 0, e.address.base&15
	}
	if extended && o.has(maskable) && r.IntN(2) == 0 {
		e.mask, e.zeroing = 1+uint8(r.IntN(7)), r.IntN(2) == 0
	}
	e.broadcast = extended && e.inMemory && o.has(broadcasts) && r.IntN(2) == 0
	if o.has(imm8) { // disassemblers make the low values of a comparison part of its name
		e.imm = 0x20 | e.imm&0x7f
	}
	return e
}

func (e *encoding) name() string {
	names := strings.Fields(table[e.op].names)
	if len(names) > 2 && e.needsEVEX() {
		names = names[2:]
	}
	return names[min(int(bit(e.wide)), len(names)-1)]
}

// operands lists e's operands in Intel's order, with registers by class and number.
func (e *encoding) operands() (list []string) {
	fields := table[e.op].fields
	register := func(kind byte, n uint8) []string {
		if kind == '-' || kind <= '7' {
			return nil
		}
		return []string{fmt.Sprintf("%c%d", pick(kind == 'x', 'v', kind), n)}
	}
	reg, vvvv, rm := register(fields[0], e.reg), register(fields[1], e.vvvv), register(fields[2], e.rm)
	if a := e.address; e.inMemory {
		rm = nil
		if a.base != absent {
			rm = register('r', a.base)
		}
		if a.index != absent {
			rm = append(rm, register(pick[byte](fields[2] == 'x', 'v', 'r'), a.index)...)
		}
		if a.shift > 0 {
			rm = append(rm, fmt.Sprint("*", 1<<a.shift))
		}
		if a.disp != 0 {
			rm = append(rm, fmt.Sprint(a.disp))
		}
	}
	switch {
	case e.op.has(reversed) || e.op == test:
		list = slices.Concat(rm, vvvv, reg)
	case fields[2] == 'x' || e.op >= shlx && e.op <= sarx:
		list = slices.Concat(reg, rm, vvvv)
	default:
		list = slices.Concat(reg, vvvv, rm)
	}
	if e.op == vblendv {
		list = append(list, register('v', uint8(e.imm>>4))...)
	} else if e.immBytes() > 0 && e.imm != 0 {
		list = append(list, fmt.Sprint(e.imm))
	}
	if e.mask != 0 {
		list = append(list, fmt.Sprintf("{k%d}", e.mask))
	}
	if e.zeroing {
		list = append(list, "{z}")
	}
	if e.broadcast {
		list = append(list, "{}")
	}
	return list
}

var (
	token      = regexp.MustCompile(`\{\w+\}|\*\d|-?\w+`)
	scaleFirst = regexp.MustCompile(`\b(\d)\*(\w+)`)
)

// parse brings a disassembler's text to the form of a sample.
func parse(text string) (s sample) {
	var marks []string
	for _, word := range token.FindAllString(scaleFirst.ReplaceAllString(strings.ToLower(text), "$2*$1"), -1) {
		n, err := strconv.ParseInt(word, 0, 64)
		low := slices.Index([]string{"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"}, strings.TrimLeft(word, "re"))
		low = max(low, slices.Index([]string{"al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil"}, word))
		switch {
		case word == "*1" || word == "lock" || word == "rex" || word == "{evex}" || word == "{vex}" || word == "ptr" || strings.HasSuffix(word, "word") || word == "byte":
		case s.name == "":
			s.name = word
		case word == "bcst" || strings.HasPrefix(word, "{1to"):
			marks = append(marks, "{}")
		case word[0] == '{':
			marks = append(marks, word)
		case err == nil && n == 0:
		case err == nil:
			s.operands = append(s.operands, fmt.Sprint(int32(n)))
		case low >= 0:
			s.operands = append(s.operands, fmt.Sprint("r", low))
		case strings.HasPrefix(word[1:], "mm"):
			s.operands = append(s.operands, "v"+word[3:])
		default:
			s.operands = append(s.operands, strings.TrimRight(word, "dwb"))
		}
	}
	slices.Sort(marks)
	s.operands = append(s.operands, slices.Compact(marks)...)
	return s
}

func compareSamples(t *testing.T, all []sample, text func(i int) string) {
	reported := map[string]bool{}
	for i, want := range all {
		text := text(i)
		if got := parse(text); (got.name != want.name || !slices.Equal(got.operands, want.operands)) && !reported[want.name] {
			t.Errorf("%x is %q, want %s %v", want.code, text, want.name, want.operands)
			reported[want.name] = true
		}
	}
}

func TestEncodingDecodes(t *testing.T) {
	all := samples()
	compareSamples(t, all, func(i int) string {
		text, size := decode(append(all[i].code, 0x90), 0)
		return pick(size == len(all[i].code), text, fmt.Sprint(size, " bytes of ", text))
	})
}

func TestEncodingAgreesWithObjdump(t *testing.T) {
	objdump, path, all := testenv.Tool(t, "objdump"), filepath.Join(t.TempDir(), "code"), samples()
	var code []byte
	for _, s := range all {
		code = append(code, s.code...)
	}
	if err := os.WriteFile(path, code, 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := exec.CommandContext(t.Context(), objdump, "-D", "-bbinary", "-mi386:x86-64", "-Mintel", "--no-show-raw-insn", path).Output()
	if err != nil {
		t.Skipf("this objdump does not read raw x86-64 code: %v", err)
	}
	lines := regexp.MustCompile(`(?m)^ *[0-9a-f]+:\t(.*)$`).FindAllStringSubmatch(string(out), -1)
	compareSamples(t, all[:min(len(all), len(lines))], func(i int) string { return lines[i][1] })
	if len(lines) != len(all) {
		t.Errorf("objdump saw %d instructions, want %d", len(lines), len(all))
	}
}
