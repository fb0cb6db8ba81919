package weft

import (
	"fmt"
	"reflect"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/param"
)

// A plan says how a parameter takes values of one Go type.
type plan struct {
	goType reflect.Type
	way    way
	size   int          // of the value, or of a slice's elements
	number param.Number // of the value
}

type way uint8

const (
	refused  way = iota
	asNull       // nil
	asNumber     // converted
	asBytes      // copied
	asSlice
	asBuffer
	asLocal
)

func (s *slot) planFor(t reflect.Type) (*plan, error) {
	p, data := &plan{goType: t}, t
	elem, isBuffer := bufferElem(t)
	switch {
	case t == nil:
		if s.Kind == device.Buffer {
			p.way = asNull
			return p, nil
		}
		return nil, fmt.Errorf("got nil; pass %s", s.wants())
	case t == reflect.TypeFor[LocalMemory]():
		if s.Kind == device.Local {
			p.way = asLocal
		}
	case isBuffer || t.Kind() == reflect.Slice:
		way := asBuffer
		if data = elem; !isBuffer {
			data, way = t.Elem(), asSlice
		}
		if s.Kind == device.Buffer && s.pointsTo(data) {
			p.way = way
		}
	case s.Kind == device.Value:
		p.way, p.number = s.takes(t), numberOf(t)
	}
	switch p.size = int(data.Size()); {
	case holdsPointers(data) && (p.way != refused || data.Kind() == reflect.Struct):
		return nil, fmt.Errorf("got %v, which holds Go pointers; pass %s", t, s.wants())
	case p.way == refused && data.Kind() == reflect.Struct && t != reflect.TypeFor[LocalMemory]():
		return nil, fmt.Errorf("got %v, where a %v has %d bytes; pass %s", t, data, p.size, s.wants())
	case p.way == refused:
		return nil, fmt.Errorf("got %v; pass %s", t, s.wants())
	}
	return p, nil
}

// takes returns how s, which is passed by value, takes a t.
func (s *slot) takes(t reflect.Type) way {
	n, size := numberOf(t), int(t.Size())
	switch {
	case s.Lanes == 1 && n.Class != param.NotNumber:
		// An int is what Go makes of a constant such as 2.
		if (n.Class == param.Float) == (s.Number.Class == param.Float) || t.Kind() == reflect.Int {
			return asNumber
		}
	case s.Lanes == 1:
	case s.Lanes > 1 && t.Kind() == reflect.Array:
		if s.Number.Holds(numberOf(t.Elem())) && (t.Len() == s.Lanes || size == s.Size) {
			return asBytes
		}
	case t.Kind() == reflect.Struct || t.Kind() == reflect.Array:
		if size == s.Size {
			return asBytes
		}
	}
	return refused
}

// pointsTo reports whether s, a pointer, can point to elements of type t.
func (s *slot) pointsTo(t reflect.Type) bool {
	size, lane := int(t.Size()), t
	for lane.Kind() == reflect.Array {
		lane = lane.Elem()
	}
	switch n := numberOf(lane); {
	case s.Size == 0 || t.Kind() == reflect.Uint8:
		return true
	case s.Lanes == 0 && t.Kind() == reflect.Struct:
		return size == s.Size
	case s.Lanes == 0:
		return n.Class != param.NotNumber && t == lane || size%s.Size == 0
	case n.Class == param.NotNumber:
		return size%s.Size == 0
	default:
		return s.Number.Holds(n) && (t == lane || size%s.Size == 0)
	}
}

// wants says what to pass for s.
func (s *slot) wants() string {
	elem := goName(s.Number)
	switch {
	case s.Kind == device.Local && s.Lanes == 1:
		return fmt.Sprintf("weft.Local[%s](n)", elem)
	case s.Kind == device.Local:
		return "weft.Local[T](n)"
	case s.Kind == device.Buffer && s.Lanes > 1:
		return fmt.Sprintf("[]%s, [][%d]%[1]s or a *weft.Buffer of either", elem, s.Size/s.Number.Size())
	case s.Kind == device.Buffer && s.Lanes == 1:
		return fmt.Sprintf("[]%s or *weft.Buffer[%[1]s]", elem)
	case s.Kind == device.Buffer && s.Size > 0:
		return fmt.Sprintf("a slice or a *weft.Buffer of structs of %d bytes", s.Size)
	case s.Kind == device.Buffer:
		return "a slice or a *weft.Buffer"
	case s.Lanes > 1:
		return fmt.Sprintf("[%d]%s", s.Lanes, elem)
	case s.Lanes == 0:
		return fmt.Sprintf("a struct of %d bytes", s.Size)
	case s.Number.Class == param.Float:
		return "a float32 or a float64"
	}
	return "an integer"
}

func goName(n param.Number) string {
	switch {
	case n.Class == param.Float && n.Bits > 16:
		return fmt.Sprint("float", n.Bits)
	case n.Class == param.Float || n.Class == param.Unsigned:
		return fmt.Sprint("uint", 8*n.Size())
	}
	return fmt.Sprint("int", 8*n.Size())
}

func numberOf(t reflect.Type) param.Number {
	n := param.Number{Bits: 8 * int(t.Size())}
	switch k := t.Kind(); {
	case k >= reflect.Int && k <= reflect.Int64:
		n.Class = param.Signed
	case k >= reflect.Uint && k <= reflect.Uintptr || k == reflect.Bool:
		n.Class = param.Unsigned
	case k == reflect.Float32 || k == reflect.Float64:
		n.Class = param.Float
	}
	return n
}

// holdsPointers reports whether the collector looks inside a t, which a kernel then must not touch.
func holdsPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return holdsPointers(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if holdsPointers(f.Type) {
				return true
			}
		}
		return false
	case reflect.Complex64, reflect.Complex128:
		return false
	}
	return numberOf(t).Class == param.NotNumber
}

// bufferElem returns T if t is *Buffer[T].
func bufferElem(t reflect.Type) (elem reflect.Type, ok bool) {
	if t == nil || t.Kind() != reflect.Pointer {
		return nil, false
	}
	if t = t.Elem(); t.Kind() != reflect.Struct || t.NumField() != 2 || t.Field(1).Type != reflect.TypeFor[region]() {
		return nil, false
	}
	return t.Field(0).Type.Elem().Elem(), true
}
