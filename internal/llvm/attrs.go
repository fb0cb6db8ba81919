package llvm

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/weftcompute/weft/internal/ir"
)

// This file converts between attributes as the text spells them, which is how the IR keeps them, and their numbers in bitcode.

var attrNames = [...]string{
	1: "align", "alwaysinline", "byval", "inlinehint", "inreg", "minsize", "naked", "nest", "noalias",
	10: "nobuiltin", "nocapture", "noduplicate", "noimplicitfloat", "noinline", "nonlazybind", "noredzone", "noreturn", "nounwind", "optsize",
	20: "readnone", "readonly", "returned", "returns_twice", "signext", "alignstack", "ssp", "sspreq", "sspstrong", "sret",
	30: "sanitize_address", "sanitize_thread", "sanitize_memory", "uwtable", "zeroext", "builtin", "cold", "optnone", "inalloca", "nonnull",
	40: "jumptable", "dereferenceable", "dereferenceable_or_null", "convergent", "safestack", "argmemonly", "swiftself", "swifterror",
	48: "norecurse", "inaccessiblememonly", "inaccessiblemem_or_argmemonly", "allocsize", "writeonly", "speculatable", "strictfp",
	55: "sanitize_hwaddress", "nocf_check", "optforfuzzing", "shadowcallstack", "speculative_load_hardening",
	60: "immarg", "willreturn", "nofree", "nosync", "sanitize_memtag", "preallocated", "nomerge", "null_pointer_is_valid", "noundef", "byref",
	70: "mustprogress", "nocallback", "hot", "noprofile", "vscale_range", "swiftasync", "nosanitize_coverage", "elementtype",
	78: "disable_sanitizer_instrumentation", "nosanitize_bounds", "allocalign", "allocptr", "allockind", "presplitcoroutine",
	84: "fn_ret_thunk_extern", "skipprofile", "memory", "nofpclass", "optdebug", "writable", "coro_only_destroy_when_complete",
	91: "dead_on_unwind", "range", "sanitize_numerical_stability", "initializes", "hybrid_patchable", "sanitize_realtime",
	97: "sanitize_realtime_blocking", "coro_elide_safe", "noext", "nodivergencesource", "sanitize_type", "captures", "dead_on_return",
	104: "sanitize_alloc_token", "nocreateundeforpoison",
}

// lastWrittenAttr is the last that LLVM 15 knows. Later ones are promises and hints, which a writer may leave out.
const lastWrittenAttr = 84

var attrCodes = sync.OnceValue(func() map[string]uint64 {
	codes := make(map[string]uint64, len(attrNames))
	for code, name := range attrNames {
		codes[name] = uint64(code)
	}
	return codes
})

// The forms of an attribute in a group's record.
const (
	keyForm       = 0
	intForm       = 1
	stringForm    = 3
	pairForm      = 4
	untypedForm   = 5
	typeForm      = 6
	rangeForm     = 7
	rangeListForm = 8
)

// The slots of a list of attributes. Parameters count from 1.
const (
	resultSlot   = 0
	functionSlot = math.MaxUint32
)

var (
	accessNames = [...]string{"none", "read", "write", "readwrite"}
	allocKinds  = [...]string{"alloc", "realloc", "free", "uninitialized", "zeroed", "aligned"}
	floatKinds  = [...]string{"snan", "qnan", "ninf", "nnorm", "nsub", "nzero", "pzero", "psub", "pnorm", "pinf"}
)

// attrValue spells the number of an attribute.
func attrValue(key string, n uint64) string {
	high, low := n>>32, n&math.MaxUint32
	switch key {
	case "memory":
		return memoryValue(n)
	case "captures":
		if other, result := capturesValue(n>>4), capturesValue(n); other != result {
			return other + ", ret: " + result
		}
		return capturesValue(n)
	case "nofpclass":
		return strings.Join(namesOfBits(floatKinds[:], n), " ")
	case "allockind":
		return `"` + strings.Join(namesOfBits(allocKinds[:], n), ",") + `"`
	case "uwtable":
		return at([]string{1: "sync"}, n)
	case "allocsize", "vscale_range":
		if low == math.MaxUint32 {
			return strconv.FormatUint(high, 10)
		}
		return fmt.Sprint(high, ",", low)
	}
	return strconv.FormatUint(n, 10)
}

// attrNumber is the inverse of attrValue, for the attributes that are written.
func attrNumber(a ir.Attr) (n uint64, ok bool) {
	switch first, second, two := strings.Cut(a.Value, ","); a.Key {
	case "uwtable":
		return 2 - bit(a.Value == "sync"), true
	case "allockind":
		for kind := range strings.SplitSeq(strings.Trim(a.Value, `"`), ",") {
			n |= 1 << uint(slices.Index(allocKinds[:], kind))
		}
		return n, true
	case "allocsize", "vscale_range":
		high, _ := strconv.ParseUint(strings.TrimSpace(first), 10, 32)
		low, _ := strconv.ParseUint(strings.TrimSpace(second), 10, 32)
		switch {
		case two:
		case a.Key == "allocsize":
			low = math.MaxUint32
		default:
			low = high
		}
		return high<<32 | low, true
	}
	n, err := strconv.ParseUint(strings.TrimSpace(a.Value), 10, 64)
	return n, err == nil
}

func namesOfBits(table []string, bits uint64) (names []string) {
	for i, name := range table {
		if bits>>i&1 != 0 {
			names = append(names, name)
		}
	}
	return names
}

func capturesValue(n uint64) string {
	address := [...]string{"", "address_is_null", "address", "address"}[n&3]
	provenance := [...]string{"", "read_provenance", "provenance", "provenance"}[n>>2&3]
	return cmp.Or(strings.Trim(address+", "+provenance, ", "), "none")
}

// memoryValue spells two bits for each kind of memory. The top byte is a version, and "" is all other memory.
func memoryValue(n uint64) string {
	kinds := []string{"argmem", "inaccessiblemem", ""}
	if n>>56 > 0 {
		kinds = []string{"argmem", "inaccessiblemem", "errnomem", "", "target_mem0", "target_mem1"}
	}
	other := n >> (2 * slices.Index(kinds, "")) & 3
	parts := []string{accessNames[other]}
	for i, kind := range kinds {
		if access := n >> (2 * i) & 3; access != other {
			parts = append(parts, kind+": "+accessNames[access])
		}
	}
	if other == 0 && len(parts) > 1 {
		parts = parts[1:]
	}
	return strings.Join(parts, ", ")
}

// olderAttrs returns the keywords of LLVM 15 that say as much of a later attribute as they can.
func olderAttrs(a ir.Attr) []string {
	if a.Key == "captures" && a.Value == "none" {
		return []string{"nocapture"}
	}
	if a.Key != "memory" {
		return nil
	}
	var all, places int
	for part := range strings.SplitSeq(a.Value, ",") {
		kind, word, ok := strings.Cut(part, ":")
		if !ok {
			kind, word = "", kind
		}
		access := slices.Index(accessNames[:], strings.TrimSpace(word)) & 3
		if all |= access; access != 0 {
			places |= 1 << (slices.Index([]string{"argmem", "inaccessiblemem"}, strings.TrimSpace(kind)) & 3)
		}
	}
	return []string{
		[...]string{"readnone", "readonly", "writeonly", ""}[all],
		at([]string{1: "argmemonly", "inaccessiblememonly", "inaccessiblemem_or_argmemonly"}, uint64(places)),
	}
}
