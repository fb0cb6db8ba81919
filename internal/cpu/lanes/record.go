package lanes

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// Work-items often each touch a record: the fields of a struct, the elements of
// a short vector, a run of an array. Moving whole vectors of memory and sorting
// their lanes costs a fraction of a gather for each field.

// A record is accesses of one type at constant distances from one pointer.
type record struct {
	first  ir.Value   // the access to field 0
	fields []ir.Value // the access to each field, or None
	stride int        // in fields, if the records lie within a vector of each other; else 0
	size   int64      // of a field

	// Records with no such stride may lie in a few windows, or be worth a load each.
	scattered bool
	pattern   pattern
	windows   [][]window // for each part of a cell
}

const (
	// recordReach is how far in a block the accesses to one record are looked for.
	recordReach = 400
	// minScattered is the fewest fields for which scattered records are loaded one by one.
	minScattered = 3
)

// accessRecords emits the load or store v as part of a record, if that pays.
// Loads are emitted with the first of them, and stores with the last.
func (e *emitter) accessRecords(v ir.Value, rest []ir.Value) bool {
	if r, ok := e.records[v]; ok {
		delete(e.records, v)
		if r.fields != nil {
			e.storeRecords(r)
		}
		return true
	}
	if e.Lanes == 1 {
		return false
	}
	r, members := e.k.findRecord(v, rest, e.target, !e.inHaste())
	if members == nil {
		return false
	}
	for _, member := range members[1:] {
		e.records[member] = record{}
	}
	switch last := members[len(members)-1]; {
	case e.k.Op(v) == ir.OpLoad:
		e.loadRecords(v, r)
	case last == v:
		e.storeRecords(r)
	default:
		e.records[last] = r
	}
	return true
}

// findRecord returns the record that v starts and its accesses in order, or nil.
// Only with care does it look for windows.
func (k *kernel) findRecord(v ir.Value, rest []ir.Value, target Target, care bool) (record, []ir.Value) {
	t, op := k.AccessType(v), k.Op(v)
	s, size := k.shape(k.Arg(v, 0)), int64(t.Bytes())
	span, n := int64(target.Lanes()/halves(t)), s.stride/size
	if span <= 1 || s.dims&dimX == 0 || t == ir.F16 || !k.Inst(v).IsPlain() || k.spins || s.fit == exact && max(s.stride, -s.stride) <= size {
		return record{}, nil
	}
	r := record{size: size}
	if s.fit == exact && s.stride%size == 0 && n >= 2 && n <= span && !isNarrow(t) {
		r.stride, span = int(n), n
	}
	scatters := op == ir.OpLoad && !isNarrow(t) && (s.fit == irregular || max(n, -n) > 1)
	care = care && r.stride == 0 && k.pattern(k.Arg(v, 0), target.Lanes()).run > 1
	if r.stride == 0 && !scatters && !care {
		return record{}, nil
	}
	base, low := k.SplitOffset(k.Arg(v, 0))
	high, members, offsets := low, []ir.Value{v}, []int64{low}
	for _, next := range rest[:min(len(rest), recordReach)] {
		in := k.Inst(next)
		if !in.Op.Reads() && !in.Op.Writes() {
			continue
		}
		if in.Op == op && in.IsPlain() && k.AccessType(next) == t {
			p, offset := k.SplitOffset(k.Arg(next, 0))
			if p == base && (offset-low)%size == 0 && max(high, offset)-min(low, offset) < span*size && !slices.Contains(offsets, offset) {
				low, high = min(low, offset), max(high, offset)
				members, offsets = append(members, next), append(offsets, offset)
				continue
			}
		}
		if op == ir.OpStore || in.HasEffect() {
			break
		}
	}
	r.fields = make([]ir.Value, (high-low)/size+1)
	for i, member := range members {
		r.fields[(offsets[i]-low)/size] = member
	}
	r.first, r.scattered = r.fields[0], r.stride == 0 && scatters && (len(members) >= minScattered || r.isPair())
	if care {
		k.findWindows(&r, v, target)
	}
	if r.stride == 0 && !r.scattered && r.windows == nil || op == ir.OpStore && r.stride > 4*len(members) {
		return record{}, nil
	}
	return r, members
}

// recordAddress returns the address of field 0 in c, given the access v to some field.
// Only the pointers of accesses up to v have been emitted.
func (e *emitter) recordAddress(v ir.Value, r record, c cell) address {
	a := e.addressOf(e.k.Arg(v, 0), c)
	a.base = e.advance(a.base, -int64(slices.Index(r.fields, v))*r.size)
	return a
}

func (e *emitter) loadRecords(v ir.Value, r record) {
	s, elem := e.k.shape(v), e.k.Type(v)
	t, n := e.vectorType(elem), halves(elem)
	fields := slices.DeleteFunc(slices.Clone(r.fields), func(field ir.Value) bool { return field == ir.None })
	results := make([]bundle, len(fields))
	for i := range results {
		results[i] = e.newBundle(s, elem)
	}
	active, parts := e.activeIn(s), make([]ir.Value, len(fields)*n)
	for _, c := range e.cells(s) {
		a, m := e.recordAddress(v, r, c), e.vector(active, c, 0)
		e.moveRecords(r, m, parts, func() {
			for h := range n {
				rows := e.loadWindows(r.windows[h], a, t)
				for i, field := range fields {
					parts[i*n+h] = e.windowColumn(r, rows, t, h, slices.Index(r.fields, field))
				}
			}
		}, func() {
			if r.stride == 0 && !r.scattered {
				for i, field := range fields {
					e.loadEitherWay(field, e.fieldAddress(r, a, field), m, parts[i*n:][:n])
				}
				return
			}
			for h := range n {
				var rows []ir.Value
				switch {
				case r.scattered && r.isPair():
					rows = e.loadPairs(a, m, t)
				case r.scattered:
					rows = e.loadScattered(a, m, t, h, len(r.fields))
				default:
					rows = e.loadSpan(e.advance(a.base, int64(h*r.stride*t.Bytes())), e.maskFor(m, h, n), t, r)
				}
				for i, field := range fields {
					parts[i*n+h] = e.column(rows, slices.Index(r.fields, field))
				}
			}
		})
		for i := range fields {
			copy(e.at(results[i], c), parts[i*n:])
		}
	}
	for i, field := range fields {
		e.define(field, results[i])
	}
}

// moveRecords emits a cell's accesses: through windows, if there are any and m has all lanes, and otherwise.
func (e *emitter) moveRecords(r record, m ir.Value, parts []ir.Value, throughWindows, otherwise func()) {
	switch {
	case r.windows == nil:
		otherwise()
	case e.isTrue(m):
		throughWindows()
	default:
		e.branch(e.test(ir.OpAll, m), parts, throughWindows, otherwise)
	}
}

func (e *emitter) fieldAddress(r record, a address, field ir.Value) address {
	a.base = e.advance(a.base, int64(slices.Index(r.fields, field))*r.size)
	return a
}

// loadSpan loads the memory that the records of one vector's lanes lie in.
func (e *emitter) loadSpan(p, m ir.Value, t ir.Type, r record) []ir.Value {
	rows := make([]ir.Value, r.stride)
	end := (t.Lanes()-1)*r.stride + len(r.fields)
	for j := range rows {
		wanted := e.permute(m, func(i int) int {
			// The gaps between active records are safe to read as well.
			if at := j*t.Lanes() + i; at%r.stride < len(r.fields) || e.isTrue(m) && at < end {
				return at / r.stride
			}
			return -1
		})
		rows[j] = e.loadVector(t, e.advance(p, int64(j*t.Bytes())), wanted)
	}
	return rows
}

// loadScattered loads a vector for each lane of part h, which starts with that lane's record.
func (e *emitter) loadScattered(a address, m ir.Value, t ir.Type, h, fields int) []ir.Value {
	pointer, active := e.addressReader(a), e.spill(0, ir.I1, m)
	wanted := e.table(t.WithElem(ir.I1), func(i int) int { return min(max(fields-i, 0), 1) })
	rows := make([]ir.Value, t.Lanes())
	for i := range rows {
		lane := e.F.Int(ir.I64, int64(h*t.Lanes()+i))
		rows[i] = e.loadVector(t, e.ifActive(active(lane), pointer(lane)), wanted)
	}
	return rows
}

// isPair reports whether a record is two words, which one lane of 64 bits holds.
func (r *record) isPair() bool { return len(r.fields) == 2 && r.size == 4 }

// loadPairs gathers the pairs at a into two vectors of type t.
func (e *emitter) loadPairs(a address, m ir.Value, t ir.Type) []ir.Value {
	rows := make([]ir.Value, 2)
	e.gather(a, m, e.vectorType(ir.I64), rows)
	for h, row := range rows {
		rows[h] = e.Op(ir.OpBitcast, t, row)
	}
	return rows
}

// column returns the given field of each record in rows, where records have as
// many fields as there are rows. The builder shares the steps that fields have in common.
func (e *emitter) column(rows []ir.Value, field int) ir.Value {
	lanes, width := e.F.Type(rows[0]).Lanes(), len(rows)
	if width&(width-1) != 0 {
		return e.pick(rows, func(i int) (int, int) { return (i*width + field) / lanes, (i*width + field) % lanes })
	}
	// Halve the records, keeping the half with the field, until one field is left.
	rows = slices.Clone(rows)
	for ; width > 1; width /= 2 {
		half := width / 2
		for j := range half {
			rows[j] = e.shuffle(rows[2*j], rows[2*j+1], func(i int) int { return i/half*width + field&half + i%half })
		}
	}
	return rows[0]
}

func (e *emitter) storeRecords(r record) {
	k := e.k
	elem := k.AccessType(r.first)
	t, n := e.vectorType(elem), halves(elem)
	d := k.shape(k.Arg(r.first, 0)).dims
	values := make([]bundle, len(r.fields))
	for i, field := range r.fields {
		if field != ir.None {
			values[i] = e.value(k.Arg(field, 1))
			d |= values[i].dims
		}
	}
	columns := func(c cell, h int) []ir.Value {
		all := make([]ir.Value, max(r.stride, len(values)))
		for i, x := range values {
			if x.parts != nil {
				all[i] = e.asWords(e.storable(x, c, h))
			}
		}
		return all
	}
	active := e.activeIn(varying(d))
	for _, c := range e.cells(varying(d)) {
		a, m := e.recordAddress(r.first, r, c), e.vector(active, c, 0)
		e.moveRecords(r, m, nil, func() {
			for h := range n {
				e.storeWindows(r, a, t, h, columns(c, h))
			}
		}, func() {
			for i, field := range r.fields {
				if field != ir.None && r.stride == 0 {
					e.storeEitherWay(field, e.fieldAddress(r, a, field), values[i], c, m)
				}
			}
			for h := 0; h < n && r.stride != 0; h++ {
				e.storeSpan(e.advance(a.base, int64(h*r.stride*t.Bytes())), e.maskFor(m, h, n), columns(c, h))
			}
		})
	}
}

// storeSpan writes the records of one vector's lanes, which have a field for each column that is not None.
func (e *emitter) storeSpan(p, m ir.Value, columns []ir.Value) {
	t, width := e.F.Type(columns[0]), len(columns)
	for j := range width {
		from := func(i int) (field, lane int) {
			if at := j*t.Lanes() + i; columns[at%width] != ir.None {
				return at % width, at / width
			}
			return -1, -1
		}
		wanted := e.permute(m, func(i int) int { _, lane := from(i); return lane })
		e.storeVector(e.advance(p, int64(j*t.Bytes())), e.pick(columns, from), wanted)
	}
}
