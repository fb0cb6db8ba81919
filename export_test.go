package weft

import (
	"context"

	"github.com/weftcompute/weft/internal/device"
)

// Intercept has run stand in for k's device.
func (k *Kernel) Intercept(run func(*device.Launch)) { k.impl = interceptor(run) }

type interceptor func(*device.Launch)

func (run interceptor) Run(_ context.Context, l *device.Launch) error {
	run(l)
	return nil
}
