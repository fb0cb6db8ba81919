package printf

import (
	"encoding/binary"
	"testing"

	"github.com/weftcompute/weft/internal/ir"
)

func record(seal uint64, format string, x uint64) []byte {
	text := make([]byte, ir.AlignUp(len(format), 8))
	copy(text, format)
	data, _ := binary.Append(nil, binary.LittleEndian,
		[]uint64{uint64(56 + len(text)), seal, Tag(ir.Ptr(ir.Constant)), 1, uint64(len(format)), Tag(ir.I32), x})
	return append(data, text...)
}

func text(log []byte) string {
	var out []byte
	for r := range Records(log) {
		out = Append(out, r)
	}
	return string(out)
}

func TestUnfinishedRecordIsPassedOver(t *testing.T) {
	log := append(record(0, "a%d", 1), record(Seal(Output, 2), "b%d", 2)...)
	if got := text(append(log, make([]byte, 64)...)); got != "b2" {
		t.Errorf("got %q", got)
	}
}

func FuzzLog(f *testing.F) {
	f.Add(record(Seal(Output, 2), "%99999999999999999999.99999999d", 1))
	f.Add(record(Seal(Output, 1<<31), "%*v", 1))
	f.Fuzz(func(t *testing.T, log []byte) {
		if got := text(log); len(got) > 2*MaxField*len(log) {
			t.Errorf("%d bytes become %d", len(log), len(got))
		}
	})
}
