package lanes

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
)

// A Tile is the work-items that run together: Cols vectors side by side in each
// of Rows rows. Several vectors hide each other's latency, and rows share the
// loads that do not depend on the row. With one lane, it is one work-item.
type Tile struct{ Lanes, Cols, Rows int }

const (
	maxLanes     = 16
	maxCols      = 4
	maxTileWidth = maxLanes * maxCols
	maxCells     = 16
)

var scalarTile = Tile{1, 1, 1}

func (t Tile) String() string { return fmt.Sprintf("%d×%d", t.width(), t.Rows) }

func (t Tile) width() int { return t.Lanes * t.Cols }

// counts returns how many tiles cover each dimension of a group.
func (t Tile) counts(local [3]int) [3]int {
	return [3]int{(local[0] + t.width() - 1) / t.width(), local[1] / t.Rows, local[2]}
}

func (t Tile) count(local [3]int) int {
	n := t.counts(local)
	return n[0] * n[1] * n[2]
}

// diverges reports whether what differs along d differs within a tile.
func (t Tile) diverges(d dims) bool { return d&dimX != 0 && t.Lanes > 1 || d&dimY != 0 && t.Rows > 1 }

// isVector reports whether a value of shape s needs a lane for each work-item.
func (t Tile) isVector(s shape) bool { return t.Lanes > 1 && s.fit > exact }

func (t Tile) rows(s shape) int {
	if s.dims&dimY != 0 {
		return t.Rows
	}
	return 1
}

// parts returns the size of a bundle.
func (t Tile) parts(s shape, elem ir.Type) int {
	if t.isVector(s) {
		return t.rows(s) * t.Cols * halves(elem)
	}
	return t.rows(s)
}

// rankTiles returns the tiles that may run a group soonest, the likeliest first.
func (k *kernel) rankTiles(opts Options) []Tile {
	if k.spins {
		return []Tile{scalarTile}
	}
	m := k.newModel(opts.Target)
	tiles := m.rank(opts)
	if !opts.Quick && k.relieve(m, tiles[0]) {
		return m.rank(opts)
	}
	return tiles
}

func (m *model) rank(opts Options) []Tile {
	type estimate struct {
		Tile
		cycles float64
	}
	k := m.k
	all := []estimate{{scalarTile, m.cycles(scalarTile)}}
	for rows := 1; rows <= maxCells && k.local[1]%rows == 0; rows *= 2 {
		for cols := 1; cols <= maxCols && cols*rows <= maxCells; cols *= 2 {
			t := Tile{opts.Target.Lanes(), cols, rows}
			if cols*rows > 1 && (opts.Quick || m.size(t) > opts.maxSize) || t.width() >= 2*max(k.local[0], t.Lanes) || k.privateBytes(t) > PrivateMemory {
				continue
			}
			// A larger tile takes longer to compile, so it must win by a margin.
			all = append(all, estimate{t, m.cycles(t) * (1 + 0.05*math.Log2(float64(cols*rows)))})
		}
	}
	slices.SortStableFunc(all, func(a, b estimate) int { return cmp.Compare(a.cycles, b.cycles) })
	k.cycles = all[0].cycles
	var tiles []Tile
	for _, e := range all {
		// The model is surest of tiles that differ only in shape.
		alike := slices.ContainsFunc(tiles, func(t Tile) bool { return t.Lanes == e.Lanes && t.Cols*t.Rows == e.Cols*e.Rows })
		if !alike && (e.cycles <= modelError*all[0].cycles || e.Lanes == 1 && k.hasRaggedLoop() && e.cycles <= 2*modelError*all[0].cycles) {
			tiles = append(tiles, e.Tile)
		}
	}
	return tiles
}

// hasRaggedLoop reports whether lanes may leave a loop at different times. How many
// of them are then idle depends on the data.
func (k *kernel) hasRaggedLoop() bool {
	return slices.ContainsFunc(k.loops.All, func(l *analysis.Loop) bool { return k.target(l.Header).fork&dimX != 0 })
}

// modelError is the factor by which the model may misjudge two tiles.
const modelError = 2

// The most instructions that a tile of several vectors may take: in the version
// that most groups run, and in the one for the edges.
const (
	maxCodeSize = 8000
	maxEdgeSize = 600
)
