package replay

import (
	"fmt"
	"runtime"

	"golang.org/x/sys/unix"
)

// affinity remembers where a thread could run before it was pinned.
type affinity struct{ before unix.CPUSet }

// pin ties the goroutine to its thread and the thread to one CPU.
func (a *affinity) pin(cpu int) error {
	var only unix.CPUSet
	if cpu >= 0 {
		only.Set(cpu)
	}
	runtime.LockOSThread()
	err := unix.SchedGetaffinity(0, &a.before)
	if err == nil {
		err = unix.SchedSetaffinity(0, &only)
	}
	if err != nil {
		runtime.UnlockOSThread()
		return fmt.Errorf("cannot pin a worker to CPU %d (this process may use %v): %w", cpu, AllowedCPUs(), err)
	}
	return nil
}

// restore undoes pin. A thread that stays pinned stays locked too, so that no
// other goroutine inherits it.
func (a *affinity) restore() {
	if unix.SchedSetaffinity(0, &a.before) == nil {
		runtime.UnlockOSThread()
	}
}

// AllowedCPUs lists the CPUs that workers can be pinned to, in rising order.
// It is empty on systems without pinning.
func AllowedCPUs() []int {
	var set unix.CPUSet
	if unix.SchedGetaffinity(0, &set) != nil {
		return nil
	}
	var cpus []int
	for cpu, n := 0, set.Count(); len(cpus) < n; cpu++ {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}
