package interp

import "slices"

// A group runs one work-group after another.
type group struct {
	*launch
	id      [3]int
	index   int      // of id, among the launch's groups
	strayed bool     // a read of this or an earlier group has been noted
	objects []object // the launch's, with local memory of its own
	live    []*item  // in the order of their ids
	spare   []*item
	bytes   int // of private memory, in both of those
}

func newGroup(l *launch) *group {
	g := &group{launch: l, objects: slices.Clone(l.objects)}
	for i := range g.objects {
		if o := &g.objects[i]; o.isLocal() {
			o.data = make([]byte, o.size)
		}
	}
	return g
}

// run gives the work-items turns until all have ended. A barrier opens when none
// is running, so one that has ended counts as having arrived.
func (g *group) run(id [3]int) {
	g.id = id
	g.checker.startGroup()
	for i := range g.objects {
		if o := &g.objects[i]; o.isLocal() {
			clear(o.data)
		}
	}
	for i := 0; i < volume(g.Local) && !g.stopped.Load(); i++ {
		w := g.newItem()
		w.start(position(i, g.Local))
		g.resume(w)
	}
	for len(g.live) > 0 && !g.stopped.Load() {
		g.holdMeetings()
		round := g.live
		open := !slices.ContainsFunc(round, func(w *item) bool { return w.state == running })
		if open {
			g.checker.barrier(round)
		}
		g.live = g.live[:0]
		for _, w := range round {
			if open {
				w.state = running
			}
			g.resume(w)
		}
	}
	g.checker.endGroup()
}

func (g *group) newItem() *item {
	if n := len(g.spare) - 1; n >= 0 {
		w := g.spare[n]
		g.spare = g.spare[:n]
		return w
	}
	return &item{group: g}
}

func (g *group) resume(w *item) {
	if w.state == running && !g.stopped.Load() {
		w.takeTurn()
	}
	if w.state == ended {
		g.spare = append(g.spare, w)
	} else {
		g.live = append(g.live, w)
	}
}
