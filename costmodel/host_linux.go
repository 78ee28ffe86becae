package costmodel

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sys/unix"
)

// probe lists the CPUs that the process may run on, and gives the size of the
// memory, or the limit of the process's container if that is less.
func probe() (threads []thread, memory Size) {
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) == nil {
		memory = Size(info.Totalram) * Size(info.Unit)
	}
	if limit, err := memlimit.FromCgroup(); err == nil && limit < uint64(memory) {
		memory = Size(limit)
	}
	// The main thread's mask: the caller's own thread may have been pinned.
	var allowed unix.CPUSet
	if unix.SchedGetaffinity(os.Getpid(), &allowed) != nil {
		return nil, memory
	}
	seen := map[string]bool{}
	for cpu := 0; len(threads) < allowed.Count(); cpu++ {
		if !allowed.IsSet(cpu) {
			continue
		}
		socket, _ := strconv.Atoi(topology(cpu, "physical_package_id")) // one socket if unreadable
		core := topology(cpu, "thread_siblings_list")
		threads = append(threads, thread{cpu, socket, core != "" && seen[core]})
		seen[core] = true
	}
	return threads, memory
}

// topology reads one fact about a CPU from sysfs, or gives "".
func topology(cpu int, name string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/sys/devices/system/cpu/cpu%d/topology/%s", cpu, name))
	return strings.TrimSpace(string(text))
}
