// Package printf is the host's half of a kernel's printf. The kernel only appends
// records to a log, an extra buffer of its launch; here they become text.
//
// A log is made of little-endian 64-bit words: a header, then areas of records. A record
// describes itself, so nothing need be known of the kernel that wrote it:
//
//	its size in bytes, stored first
//	its Kind and number of values, stored last: zero if the work-item was stopped
//	for each value a tag, then a word for each lane; for a pointer also a length
//	the bytes of each pointer's string, in order, padded to a word at the end
package printf

import (
	"encoding/binary"
	"iter"

	"github.com/weftcompute/weft/internal/ir"
)

// An Area is a part of a log that holds records. Failures have their own, which no flood of output can fill.
type Area struct {
	Counters    int64 // where the header has the size of all records, then how many did not fit
	Start, Size int64
}

// The layout of a log, in bytes.
const (
	HeaderSize  = 32
	failureSize = 16 << 10
	Capacity    = 16 << 20

	// MaxFailureText is where each string of a failure is cut.
	MaxFailureText = 2048
)

// Area returns the area for records of kind k.
func (k Kind) Area() Area {
	if k == Output {
		return Area{16, HeaderSize + failureSize, Capacity}
	}
	return Area{0, HeaderSize, failureSize}
}

// LogAttr marks the last parameter of a resolved kernel as its log. Its value is the log's size.
const LogAttr = "weft.log"

// HasLog reports whether the resolved or flat kernel f takes a log.
func HasLog(f *ir.Func) bool {
	return len(f.Params) > 0 && f.Params[len(f.Params)-1].Attrs.Has(LogAttr)
}

// A Kind says what a record's values are.
type Kind uint32

// The kinds of record.
const (
	Output    Kind = iota + 1 // a format, and its arguments
	Trap                      // an ir.Pos, and the global id in three dimensions
	Assertion                 // the same, then if they are known the condition, the file and the line
)

// Seal returns the second word of a record.
func Seal(k Kind, values int) uint64 { return uint64(k)<<32 | uint64(values) }

// Tag returns the word that announces a value of type t. Floats are stored as doubles,
// and integers zero-extended.
func Tag(t ir.Type) uint64 { return uint64(t) }

// A Record is what one call left in a log.
type Record struct {
	Kind   Kind
	Values []Value
}

// A Value is an argument of a call.
type Value struct {
	Type  ir.Type
	Lanes []uint64
	Text  []byte // that a pointer leads to, if it is taken as a string
}

// Records yields the whole records in data, an area of a log.
// They are good until the next. Any bytes will do, since a kernel may run wild.
func Records(data []byte) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		var r Record
		for log := (reader{data: data}); ; {
			body := reader{data: log.take(log.word() - 8)}
			if log.short {
				return
			}
			if body.record(&r) && !yield(r) {
				return
			}
		}
	}
}

type reader struct {
	data  []byte
	short bool // it has been asked for more than there is
}

func (r *reader) take(n uint64) (front []byte) {
	if r.short = r.short || n > uint64(len(r.data)); !r.short {
		front, r.data = r.data[:n], r.data[n:]
	}
	return front
}

func (r *reader) word() uint64 {
	if b := r.take(8); !r.short {
		return binary.LittleEndian.Uint64(b)
	}
	return 0
}

// record reads all but the size of a record, and reports whether it is whole.
func (r *reader) record(to *Record) bool {
	seal := r.word()
	to.Kind, to.Values = Kind(seal>>32), to.Values[:0]
	var lengths []uint64
	for i := uint32(0); i < uint32(seal) && !r.short; i++ {
		v, length := Value{Type: ir.Type(r.word())}, uint64(0)
		for len(v.Lanes) < max(v.Type.Lanes(), 1) && !r.short {
			v.Lanes = append(v.Lanes, r.word())
		}
		if v.Type.IsPtr() {
			length = r.word()
		}
		to.Values, lengths = append(to.Values, v), append(lengths, length)
	}
	for i, n := range lengths {
		to.Values[i].Text = r.take(n)
	}
	return !r.short && len(to.Values) > 0
}
