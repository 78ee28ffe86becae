package costmodel

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// probe lists the CPUs that the process may run on, and gives the memory's size.
func probe() (threads []thread, memory Size) {
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) == nil {
		memory = Size(info.Totalram) * Size(info.Unit)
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
