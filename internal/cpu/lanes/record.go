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
}

const (
	// recordWindow is how far in a block the accesses to one record are looked for.
	recordWindow = 400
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
	r, members := e.k.findRecord(v, rest, e.Lanes)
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
func (k *kernel) findRecord(v ir.Value, rest []ir.Value, lanes int) (record, []ir.Value) {
	t, op := k.accessType(v), k.Op(v)
	s, size := k.shape(k.Arg(v, 0)), int64(t.Bytes())
	lanes /= halves(t)
	if lanes <= 1 || s.dims&dimX == 0 || isNarrow(t) || !k.Inst(v).IsPlain() || k.spins {
		return record{}, nil
	}
	var r record
	span := int64(lanes)
	switch n := s.stride / size; {
	case s.fit == exact && s.stride%size == 0 && n >= 2 && n <= span:
		r.stride, span = int(n), n
	case op == ir.OpStore || s.fit != irregular && max(n, -n) <= 1:
		return record{}, nil
	}
	base, low := k.SplitOffset(k.Arg(v, 0))
	high, members, offsets := low, []ir.Value{v}, []int64{low}
	for _, next := range rest[:min(len(rest), recordWindow)] {
		in := k.Inst(next)
		if !in.Op.Reads() && !in.Op.Writes() {
			continue
		}
		if in.Op == op && in.IsPlain() && k.accessType(next) == t {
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
	if r.stride == 0 && len(members) < minScattered || op == ir.OpStore && r.stride > 4*len(members) {
		return record{}, nil
	}
	r.fields = make([]ir.Value, (high-low)/size+1)
	for i, member := range members {
		r.fields[(offsets[i]-low)/size] = member
	}
	r.first = r.fields[0]
	return r, members
}

// recordAddress returns the address of field 0 in c, given the access v to some field.
// Only the pointers of accesses up to v have been emitted.
func (e *emitter) recordAddress(v ir.Value, r record, c cell) address {
	a := e.addressOf(e.k.Arg(v, 0), c)
	a.base = e.advance(a.base, -int64(slices.Index(r.fields, v)*e.k.accessType(v).Bytes()))
	return a
}

func (e *emitter) loadRecords(v ir.Value, r record) {
	s, elem := e.k.shape(v), e.k.Type(v)
	t, n := e.vectorType(elem), halves(elem)
	results := make([]bundle, len(r.fields))
	for i := range results {
		results[i] = e.newBundle(s, elem)
	}
	active := e.activeIn(s)
	for _, c := range e.cells(s) {
		a, m := e.recordAddress(v, r, c), e.vector(active, c, 0)
		for h := range n {
			var rows []ir.Value
			if r.stride == 0 {
				rows = e.loadScattered(a, m, t, h, len(r.fields))
			} else {
				rows = e.loadSpan(e.advance(a.base, int64(h*r.stride*t.Bytes())), e.maskFor(m, h, n), t, r)
			}
			for i, field := range r.fields {
				if field != ir.None {
					e.at(results[i], c)[h] = e.column(rows, i, len(rows))
				}
			}
		}
	}
	for i, field := range r.fields {
		if field != ir.None {
			e.define(field, results[i])
		}
	}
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

// column returns the given field of each record in rows, where records have
// width fields. The builder shares the steps that fields have in common.
func (e *emitter) column(rows []ir.Value, field, width int) ir.Value {
	lanes := e.F.Type(rows[0]).Lanes()
	if width&(width-1) != 0 {
		x := rows[0]
		for j := 1; j < width; j++ {
			x = e.shuffle(x, rows[j], func(i int) int {
				switch at := i*width + field; {
				case at/lanes == j:
					return lanes + at%lanes
				case j == 1:
					return at % lanes
				}
				return i
			})
		}
		return x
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
	elem := k.accessType(r.first)
	t, n := e.vectorType(elem), halves(elem)
	d := k.shape(k.Arg(r.first, 0)).dims
	values := make([]bundle, r.stride)
	for i, field := range r.fields {
		if field != ir.None {
			values[i] = e.value(k.Arg(field, 1))
			d |= values[i].dims
		}
	}
	active := e.activeIn(varying(d))
	columns := make([]ir.Value, r.stride)
	for _, c := range e.cells(varying(d)) {
		a := e.recordAddress(r.first, r, c)
		for h := range n {
			for i, x := range values {
				if columns[i] = ir.None; x.parts != nil {
					columns[i] = e.vector(x, c, h)
				}
			}
			m := e.maskFor(e.vector(active, c, 0), h, n)
			for j := range r.stride {
				wanted := e.permute(m, func(i int) int {
					if at := j*t.Lanes() + i; columns[at%r.stride] != ir.None {
						return at / r.stride
					}
					return -1
				})
				e.storeVector(e.advance(a.base, int64((h*r.stride+j)*t.Bytes())), e.row(columns, j), wanted)
			}
		}
	}
}

// row returns vector j of the memory that holds records with the given columns.
func (e *emitter) row(columns []ir.Value, j int) ir.Value {
	x, width := columns[0], len(columns)
	lanes := e.F.Type(x).Lanes()
	placed := false
	for field, column := range columns {
		if column == ir.None || field == 0 && slices.ContainsFunc(columns[1:], func(v ir.Value) bool { return v != ir.None }) {
			continue
		}
		x = e.shuffle(x, column, func(i int) int {
			switch at := j*lanes + i; {
			case at%width == field:
				return lanes + at/width
			case !placed:
				return at / width
			}
			return i
		})
		placed = true
	}
	return x
}
