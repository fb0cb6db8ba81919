package signature

import (
	"slices"
	"strconv"
	"strings"
)

// A Name is the name of a builtin, with the suffixes of a conversion, a vload,
// a vstore or a block access taken off. Any other name is all stem.
type Name struct {
	Stem     string // "convert", "vload", "vstorea_half"
	To       Scalar // what a conversion gives
	Lanes    uint8  // 1 if the name has no count
	Saturate bool
	Rounding string // "rte", "rtz", "rtp", "rtn" or ""
}

var laneCounts = [...]uint8{1, 2, 3, 4, 8, 16}

// ParseName takes a name apart.
func ParseName(name string) Name {
	whole := Name{Stem: name, Lanes: 1}
	stores, converts := strings.HasPrefix(name, "vstore"), strings.HasPrefix(name, "convert_")
	if !stores && !converts && !strings.HasPrefix(name, "vload") && !strings.HasPrefix(name, "intel_sub_group_block_") {
		return whole
	}
	n := whole
	if converts || stores && strings.Contains(name, "_half") {
		for _, suffix := range [...]string{"_rte", "_rtz", "_rtp", "_rtn"} {
			if rest, ok := strings.CutSuffix(name, suffix); ok {
				n.Stem, n.Rounding = rest, suffix[1:]
			}
		}
	}
	if converts {
		n.Stem, n.Saturate = strings.CutSuffix(n.Stem, "_sat")
	}
	if stem := strings.TrimRight(n.Stem, "0123456789"); stem != n.Stem {
		i := slices.IndexFunc(laneCounts[1:], func(c uint8) bool { return strconv.Itoa(int(c)) == n.Stem[len(stem):] })
		if i < 0 {
			return whole
		}
		n.Stem, n.Lanes = stem, laneCounts[1+i]
	}
	if converts {
		n.To, _ = scalarNamed(strings.TrimPrefix(n.Stem, "convert_"))
		if n.Stem = "convert"; !n.To.IsInt() && (!n.To.IsFloat() || n.Saturate) {
			return whole
		}
	}
	return n
}
