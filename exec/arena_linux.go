package exec

import (
	"fmt"

	"golang.org/x/sys/unix"
)

const canMap = true

func mapMemory(size int) ([]byte, error) {
	memory, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, fmt.Errorf("allocating %d MiB: %w", size>>20, err)
	}
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // only advice, which some kernels do not take
	return memory, nil
}

func useSmallPages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_NOHUGEPAGE) } // only advice

func unmapMemory(memory []byte) { _ = unix.Munmap(memory) } // fails only for memory that was not mapped
