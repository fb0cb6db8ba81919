package lanes

import (
	"math/bits"

	"github.com/weftcompute/weft/internal/ir"
)

// The function that Vectorise makes takes a frame: an array of 64-bit words that
// all threads of a launch share. It runs groups until none is left.
const (
	FrameNext    = 0  // the first group that no thread has taken; alone in its cache line
	FrameStop    = 16 // set it, and every thread soon returns
	FrameGroups  = 17 // how many groups there are
	FrameChunk   = 18 // how many a thread takes at a time
	FrameLenient = 19 // not zero if a stray read does not stop the launch
	FrameLocal   = 20 // how many bytes of LocalMemory the arguments take
	FrameTable   = 21 // ir.BoundTable
	FrameCount   = 22 // ir.BoundCount
	FrameQueries = 23 // three words for each ir.Query

	// The first stray read, and the first fault of another kind. See ReadFault.
	FrameStrayRead = FrameQueries + 3*int(ir.NumQueries)
	FrameFault     = FrameStrayRead + faultWords

	// FrameObjects starts ObjectWords words for each parameter and guard.Field.
	FrameObjects = FrameFault + faultWords
)

// The words of an object.
const (
	ObjectValue  = iota // a scalar, an address, or an offset into a group's LocalMemory
	ObjectBefore        // ir.BoundBefore
	ObjectSize          // ir.BoundSize
	ObjectWords
)

// The results of the function.
const (
	Ran      = iota
	Declined // the launch fails Kernel.Test, and nothing has run
)

// The words of a fault's record. The tile that has it writes down all its lanes.
const (
	faultWhat    = iota // zero until there is one; then ir.OpFault's Aux, Sub and a set bit
	faultWhere          // its Pos, and the tile's shape
	faultLayout         // the width and height that the group runs as
	faultTile           // which of the group's it is
	faultGroup          // and the two after it
	faultMasks   = faultGroup + 3
	faultDetails = faultMasks + maxCells
	faultWords   = faultDetails + maxCells*maxLanes
)

// A Fault is an ir.OpFault that a work-item ran.
type Fault struct {
	Kind   ir.Fault
	Aux    uint32
	Pos    ir.Pos
	Detail uint64
	ID     [3]int // global, less the offset
}

// ReadFault returns the fault in the record that starts the slice, if there is one.
// local is Options.Local. Clear the first word to reuse the record.
func ReadFault(record []uint64, local [3]int) (f Fault, ok bool) {
	what, where := record[faultWhat], record[faultWhere]
	if what == 0 {
		return f, false
	}
	t := Tile{int(uint8(where >> 32)), int(uint8(where >> 40)), int(uint8(where >> 48))}
	i := 0
	for i < t.Cols*t.Rows-1 && uint32(record[faultMasks+i]) == 0 {
		i++
	}
	lane := bits.TrailingZeros32(uint32(record[faultMasks+i])) % t.Lanes
	laid := [3]int{int(uint32(record[faultLayout])), int(record[faultLayout] >> 32), 1}
	n, counts := int(uint32(record[faultTile])), t.counts(laid)
	x := n%counts[0]*t.width() + i%t.Cols*t.Lanes + lane
	y := n/counts[0]%counts[1]*t.Rows + i/t.Cols
	linear := (n/(counts[0]*counts[1])*laid[1]+y)*laid[0] + x
	f = Fault{Kind: ir.Fault(what >> 32), Aux: uint32(what), Pos: ir.Pos(where), Detail: record[faultDetails+i*maxLanes+lane]}
	for d, size := range local {
		f.ID[d], linear = int(record[faultGroup+d])*size+linear%size, linear/size
	}
	return f, true
}

func (e *emitter) frameAddress(word int) ir.Value { return e.Offset(e.frame, int64(8*word)) }

// frameWord reads a word of the frame, once for the whole launch.
func (e *emitter) frameWord(t ir.Type, word int) ir.Value {
	key := frameKey{t, word}
	if e.words[key] == ir.None {
		e.in(ir.Entry, func() { e.words[key] = e.Load(t, e.frameAddress(word), natural(t)) })
	}
	return e.words[key]
}

type frameKey struct {
	ir.Type
	word int
}

// launchValue returns the parameter, or the query or bound that is the same for a whole group.
func (e *emitter) launchValue(in *ir.Inst) ir.Value {
	t, object := machineType(in.Type), FrameObjects+ObjectWords*int(in.Aux)
	switch {
	case in.Op == ir.OpParam:
		return e.frameWord(t, object+ObjectValue)
	case in.Op == ir.OpBound && ir.Bound(in.Sub) == ir.BoundGuess:
		return e.Op(ir.OpPtrToInt, t, e.guess(in.Aux))
	case in.Op == ir.OpBound:
		return e.frameWord(t, [...]int{object + ObjectBefore, object + ObjectSize, FrameTable, FrameCount}[in.Sub])
	case ir.Query(in.Sub) == ir.GroupID:
		return e.Resize(e.groupID[in.Aux], t, false)
	}
	return e.frameQuery(t, ir.Query(in.Sub), int(in.Aux))
}

func (e *emitter) guess(i uint32) ir.Value {
	if e.guesses[i] == ir.None {
		e.guesses[i] = e.alloca(ir.I64, 0)
		e.in(ir.Entry, func() { e.Store(e.guesses[i], e.F.Zero(ir.I64), natural(ir.I64)) })
	}
	return e.guesses[i]
}

func (e *emitter) frameQuery(t ir.Type, q ir.Query, dim int) ir.Value {
	return e.frameWord(t, FrameQueries+3*int(q)+dim)
}

// fault emits the ir.OpFault v.
func (e *emitter) fault(v ir.Value) {
	in := *e.k.Inst(v)
	record, word := FrameFault, natural(ir.I64)
	if ir.Fault(in.Sub) == ir.StrayRead {
		record = FrameStrayRead
	}
	put := func(at int, x ir.Value) { e.Store(e.frameAddress(record+at), x, ir.Aligned(1)) }
	claim := ir.Inst{Op: ir.OpCAS, Type: ir.I64, Aux: uint32(word.Atomic(ir.Relaxed, ir.Relaxed, ir.ScopeSystem))}
	zero, what := e.F.Zero(ir.I64), e.F.Const(ir.I64, 1<<40|uint64(in.Sub)<<32|uint64(in.Aux))
	e.when(e.Cmp(ir.EQ, e.Emit(claim, e.frameAddress(record+faultWhat), zero, what), zero), func() {
		detail := e.value(e.k.Arg(v, 0))
		put(faultWhere, e.F.Int(ir.I64, int64(e.Rows)<<48|int64(e.Cols)<<40|int64(e.Lanes)<<32|int64(in.Pos)))
		put(faultLayout, e.F.Int(ir.I64, int64(e.k.local[1])<<32|int64(e.k.local[0])))
		put(faultTile, e.region.tile)
		for d, id := range e.groupID {
			put(faultGroup+d, id)
		}
		for i, c := range e.allCells {
			if e.Lanes == 1 {
				put(faultMasks, e.F.Int(ir.I32, 1))
				put(faultDetails, detail.parts[0])
				break
			}
			put(faultMasks+i, e.maskBits(e.vector(e.mask, c, 0)))
			put(faultDetails+i*maxLanes, e.vector(detail, c, 0))
			put(faultDetails+i*maxLanes+e.Lanes/2, e.vector(detail, c, 1))
		}
		stop := e.frameAddress(FrameStop)
		if record == FrameStrayRead {
			stop = e.ifActive(e.Cmp(ir.EQ, e.Load(ir.I64, e.frameAddress(FrameLenient), word), zero), stop)
		}
		e.Store(stop, e.F.Int(ir.I64, 1), word)
	})
}
