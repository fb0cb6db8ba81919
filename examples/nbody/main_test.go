package main

import (
	"math"
	"testing"

	"github.com/weftcompute/weft"
)

func TestEnergyIsKept(t *testing.T) {
	for _, d := range weft.Devices() {
		bodies, velocities := cloud(37)
		_, before := energy(bodies, velocities)
		if err := simulate(t.Context(), d, bodies, velocities, 50); err != nil {
			t.Fatalf("%v: %v", d, err)
		}
		if kinetic, potential := energy(bodies, velocities); kinetic < 1e-3 || math.Abs(kinetic+potential-before) > 1e-5 {
			t.Errorf("%v: the energy went from %g to %g + %g", d, before, kinetic, potential)
		}
	}
}
