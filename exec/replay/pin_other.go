//go:build !linux

package replay

import "errors"

type affinity struct{}

func (*affinity) pin(int) error { return errors.New("workers can be pinned on Linux only") }

func (*affinity) restore() {}

// AllowedCPUs lists the CPUs that workers can be pinned to, in rising order.
// It is empty on systems without pinning.
func AllowedCPUs() []int { return nil }
