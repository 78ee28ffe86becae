//go:build !cuda

package cuda

import (
	"errors"

	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/exec"
)

var errAbsent = errors.New("this program was built without CUDA (go build -tags cuda)")

// Names lists the GPUs, or says why there are none.
func Names() ([]string, error) { return nil, errAbsent }

// Bind is an exec.Driver.
func Bind(int, *exec.Job) (exec.Device, error) { return nil, errAbsent }

// Measure returns the memory and the link of a GPU.
func Measure(int) (costmodel.GPU, error) { return costmodel.GPU{}, errAbsent }
