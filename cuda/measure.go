//go:build cuda

package cuda

import (
	"math"
	"time"

	"golang.org/x/sys/unix"
	"gorgonia.org/cu"

	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/exec"
)

// probeWords is the size of the copies that measure a link.
const probeWords = 2 << 20

// Measure returns the memory and the link of a GPU. It times the copies that products
// make, there and back, and counts a twentieth of the free memory as lost to rounding.
func Measure(number int) (gpu costmodel.GPU, err error) {
	host, err := unix.Mmap(-1, 0, 8*probeWords, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return gpu, err
	}
	defer unix.Munmap(host)
	s, err := open(number)
	if err != nil {
		return gpu, err
	}
	defer s.Close()
	var d *device
	err = s.within(func() {
		free, _, err := cu.MemInfo()
		s.check("asking for its memory", err)
		gpu.Memory, d = costmodel.Size(free/20*19>>20<<20), newDevice(s)
		moves := make([]move, probeWords/moveWords)
		for i := range moves {
			moves[i] = move{int64(i) * moveWords, moveWords}
		}
		for _, list := range [][]move{{{words: 1}}, moves} {
			in := copyArgs{moves: upload(s, list...), host: s.pin(host), device: s.allocate(8 * probeWords), count: int64(len(list))}
			out := in
			out.outwards = 1
			d.addStep([]launch{s.copy(in.count, in)}, nil, []launch{s.copy(out.count, out)})
		}
		s.check("copying the tables", cu.Synchronize())
	})
	oneWay := [2]float64{math.Inf(1), math.Inf(1)}
	for i := 0; i < 16 && err == nil; i++ {
		start := time.Now()
		if err = d.Submit(i%2, exec.Shape{RHS: 1, In: 1, Out: 1}, false); err == nil {
			err = d.Drain()
		}
		oneWay[i%2] = min(oneWay[i%2], float64(time.Since(start))/2)
	}
	gpu.Link.Latency = costmodel.Duration(math.Ceil(oneWay[0]))
	gpu.Link.Bandwidth = costmodel.Bandwidth(math.Ceil(100*8*probeWords/max(oneWay[1]-oneWay[0], oneWay[1]/2)) / 100)
	return gpu, err
}
