//go:build cuda

package cuda

/*
#cgo LDFLAGS: -lcuda -ldl
#cgo linux LDFLAGS: -L/usr/local/cuda/lib64/stubs
#cgo linux CFLAGS: -I/usr/local/cuda/include
#include <cuda.h>

extern int fmmInitResult;
*/
import "C"

import (
	_ "embed"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"sync"
	"unsafe"

	"gorgonia.org/cu"
)

//go:embed kernels.ptx
var ptx string

// Names lists the GPUs, or says why there are none.
func Names() ([]string, error) {
	switch code := C.fmmInitResult; code {
	case C.CUDA_SUCCESS:
	case C.CUDA_ERROR_NO_DEVICE:
		return nil, errors.New("the CUDA driver finds no GPU")
	case C.CUDA_ERROR_STUB_LIBRARY:
		return nil, errors.New("there is no CUDA driver, only the toolkit's stub of libcuda")
	default:
		return nil, fmt.Errorf("the CUDA driver does not start: cuInit gives error %d", code)
	}
	n, err := cu.NumDevices()
	if n == 0 && err == nil {
		return nil, errors.New("the CUDA driver finds no GPU")
	}
	names := make([]string, n)
	for i := 0; i < n && err == nil; i++ {
		var device cu.Device
		if device, err = cu.GetDevice(i); err == nil {
			names[i], err = device.Name()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("listing the GPUs: %w", err)
	}
	return names, nil
}

// session is one user's hold on a GPU. It keeps its first error, and frees all that it made.
type session struct {
	name    string
	context cu.CUContext
	device  cu.Device
	module  cu.Module
	undo    []func() error
	err     error
}

// open takes a GPU and loads the kernels. Numbers beyond the last GPU start over.
func open(number int) (*session, error) {
	names, err := Names()
	if err != nil {
		return nil, err
	}
	number %= len(names)
	s := &session{name: fmt.Sprintf("GPU %d (%s)", number, names[number])}
	if s.device, err = cu.GetDevice(number); err == nil {
		s.context, err = s.device.RetainPrimaryCtx()
	}
	if !s.check("opening it", err) {
		return nil, s.err
	}
	err = s.within(func() {
		s.module, err = cu.LoadData(ptx)
		s.made("loading the kernels, which need compute capability 7.5 and a driver for CUDA 12.9", err, s.module.Unload)
	})
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// check notes the outcome of a call, and reports whether all is still well.
func (s *session) check(doing string, err error) bool {
	if err != nil && s.err == nil {
		s.err = fmt.Errorf("%s: %s: %w", s.name, doing, err)
	}
	return s.err == nil
}

// made is check for a call that Close must undo.
func (s *session) made(doing string, err error, undo func() error) {
	if s.check(doing, err); err == nil {
		s.undo = append(s.undo, undo)
	}
}

// within runs f with the GPU's context on the thread, and then gives the thread its own back.
func (s *session) within(f func()) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := cu.PushCurrentCtx(s.context)
	if s.check("entering its context", err); err == nil {
		f()
		_, err = cu.PopCurrentCtx()
		s.check("leaving its context", err)
	}
	return s.err
}

// Close frees everything. Errors no longer matter: after a fault every call fails.
func (s *session) Close() {
	_ = s.within(func() {
		_ = cu.Synchronize()
		for i := len(s.undo) - 1; i >= 0; i-- {
			_ = s.undo[i]()
		}
	})
	_ = s.device.ReleasePrimaryCtx()
}

// pointer is an address on a device.
type pointer = int64

func (s *session) allocate(bytes int64) pointer {
	if bytes == 0 || s.err != nil {
		return 0
	}
	p, err := cu.MemAlloc(bytes)
	s.made(fmt.Sprintf("allocating %d bytes of its memory", bytes), err, func() error { return cu.MemFree(p) })
	return pointer(p)
}

// upload copies a list to new memory. It has arrived only after cu.Synchronize.
func upload[T any](s *session, list ...T) pointer {
	bytes := int64(len(list)) * int64(unsafe.Sizeof(list[0]))
	p := s.allocate(bytes)
	if p != 0 {
		s.check("copying a table", cu.MemcpyHtoD(cu.DevicePtr(p), unsafe.Pointer(&list[0]), bytes))
	}
	return p
}

func (s *session) stream(priority int) cu.Stream {
	stream, err := cu.MakeStreamWithPriority(priority, cu.NonBlocking)
	s.made("making a stream", err, stream.Destroy)
	return stream
}

func (s *session) event(flags cu.EventFlags) cu.Event {
	event, err := cu.MakeEvent(flags)
	s.made("making an event", err, func() error { return cu.DestroyEvent(&event) })
	return event
}

// pins counts the users of each pinned array, which all GPUs share.
var pins = struct {
	sync.Mutex
	users map[unsafe.Pointer]int
}{users: map[unsafe.Pointer]int{}}

// pin locks memory from outside the Go heap in place, and returns its address on the device.
func (s *session) pin(memory []byte) pointer {
	pins.Lock()
	defer pins.Unlock()
	host := unsafe.Pointer(&memory[0])
	var err error
	if pins.users[host] == 0 {
		err = failure(C.cuMemHostRegister(host, C.size_t(len(memory)), C.CU_MEMHOSTREGISTER_PORTABLE|C.CU_MEMHOSTREGISTER_DEVICEMAP))
	}
	s.made(fmt.Sprintf("pinning %d bytes of host memory", len(memory)), err, func() error {
		pins.Lock()
		defer pins.Unlock()
		if pins.users[host]--; pins.users[host] > 0 {
			return nil
		}
		delete(pins.users, host)
		return failure(C.cuMemHostUnregister(host))
	})
	var p C.CUdeviceptr
	if err == nil {
		pins.users[host]++
		s.check("mapping host memory", failure(C.cuMemHostGetDevicePointer(&p, host, 0)))
	}
	return pointer(p)
}

func failure(result C.CUresult) error {
	if result == C.CUDA_SUCCESS {
		return nil
	}
	err := cu.Success // whose type has the names of the errors, but is not exported
	reflect.ValueOf(&err).Elem().SetInt(int64(result))
	return err
}
