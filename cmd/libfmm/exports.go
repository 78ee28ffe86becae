package main

/*
#include <stdlib.h>
#include "fmm.h"

void libfmm_set_error(const char *message);
*/
import "C"

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"unsafe"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/exec/replay"
	"github.com/fmmplan/fmm/internal/arrayio"
)

// fileError marks a failure as FMM_ERROR_FILE.
type fileError struct{ error }

// status runs the body of an exported function, and turns its error or panic
// into a status and the calling thread's message.
func status(body func() error) (code C.fmm_status) {
	fail := func(c C.fmm_status, message string) {
		text := C.CString(message)
		defer C.free(unsafe.Pointer(text))
		C.libfmm_set_error(text)
		code = c
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if r := recover(); r != nil {
			fail(C.FMM_ERROR_INTERNAL, fmt.Sprint("internal error: ", r))
		}
	}()
	switch err := body(); {
	case err == nil:
	case errors.As(err, new(fileError)):
		fail(C.FMM_ERROR_FILE, err.Error())
	case errors.As(err, new(*replay.PanicError)):
		fail(C.FMM_ERROR_INTERNAL, err.Error())
	default:
		fail(C.FMM_ERROR_ARGUMENT, err.Error())
	}
	return code
}

func null(name string) error { return fmt.Errorf("%s is NULL", name) }

func points(name string, data *C.double, n C.int64_t) ([][3]float64, error) {
	if n < 1 || n > arrayio.MaxPoints {
		return nil, fmt.Errorf("there are %d %s; there may be 1 to %d", n, name, arrayio.MaxPoints)
	}
	if data == nil {
		return nil, null(name)
	}
	return unsafe.Slice((*[3]float64)(unsafe.Pointer(data)), n), nil
}

func options(c *C.fmm_options) (o fmm.Options, err error) {
	if c == nil {
		return o, nil
	}
	o = fmm.Options{Tol: float64(c.tol), Dipoles: c.dipoles != 0, Gradient: c.gradient != 0, RHS: int(c.rhs), Workers: int(c.workers)}
	if c.targets != nil || c.n_targets != 0 {
		if o.Targets, err = points("targets", c.targets, c.n_targets); err != nil {
			return o, err
		}
	}
	if c.platform != nil {
		if o.Platform, err = costmodel.Read(C.GoString(c.platform)); err != nil {
			return o, fileError{err}
		}
	}
	return o, nil
}

//export libfmmBuild
func libfmmBuild(handle *C.fmm_plan, n C.int64_t, data *C.double, kReal, kImag C.double, c *C.fmm_options) C.fmm_status {
	return status(func() error {
		if handle == nil {
			return null("plan")
		}
		sources, err := points("sources", data, n)
		if err != nil {
			return err
		}
		o, err := options(c)
		if err != nil {
			return err
		}
		p, err := fmm.Build(context.Background(), sources, complex(float64(kReal), float64(kImag)), o)
		if err == nil {
			*handle = C.fmm_plan(register(p))
		}
		return err
	})
}

//export libfmmSave
func libfmmSave(handle C.fmm_plan, path *C.char) C.fmm_status {
	return onPlan(handle, func(h *held) error {
		if path == nil {
			return null("path")
		}
		if err := h.plan.Save(C.GoString(path)); err != nil {
			return fileError{err}
		}
		return nil
	})
}

//export libfmmLoad
func libfmmLoad(handle *C.fmm_plan, path *C.char) C.fmm_status {
	return status(func() error {
		if handle == nil || path == nil {
			return null("plan or path")
		}
		p, err := fmm.Load(C.GoString(path))
		if err != nil {
			return fileError{err}
		}
		*handle = C.fmm_plan(register(p))
		return nil
	})
}

func onPlan(handle C.fmm_plan, use func(*held) error) C.fmm_status {
	return status(func() error { return with(uint64(handle), use) })
}

//export libfmmPrepare
func libfmmPrepare(handle C.fmm_plan) C.fmm_status {
	return onPlan(handle, func(h *held) error { return h.plan.Prepare(context.Background()) })
}

//export libfmmInfo
func libfmmInfo(handle C.fmm_plan, out *C.fmm_info) C.fmm_status {
	return onPlan(handle, func(h *held) error {
		if out == nil {
			return null("info")
		}
		i := h.info
		*out = C.fmm_info{
			n_sources: C.int64_t(i.Sources), n_targets: C.int64_t(i.Targets),
			k_real: C.double(i.K[0]), k_imag: C.double(i.K[1]),
			tol: C.double(i.Tol), measured_error: C.double(i.MeasuredError),
			predicted_seconds: C.double(i.PredictedSeconds), predicted_bytes: C.int64_t(i.PredictedBytes),
			rhs: C.int32_t(i.RHS), workers: C.int32_t(i.Workers),
		}
		if i.Dipoles {
			out.dipoles = 1
		}
		if i.Gradient {
			out.gradient = 1
		}
		return nil
	})
}

// fields views the caller's arrays, without copying them.
func (h *held) fields(rhs C.int64_t, outScalar, outVector, inScalar, inVector unsafe.Pointer, adjoint bool) (out, in fmm.Fields, err error) {
	if rhs < 1 || rhs > arrayio.MaxRHS {
		return out, in, fmt.Errorf("rhs is %d; it may be 1 to %d", rhs, arrayio.MaxRHS)
	}
	view := func(data unsafe.Pointer, rows int) []complex128 {
		if data == nil {
			return nil
		}
		return unsafe.Slice((*complex128)(data), rows*int(rhs))
	}
	from, to := h.info.Sources, h.info.Targets
	if adjoint {
		from, to = to, from
	}
	return fmm.Fields{Scalar: view(outScalar, to), Vector: view(outVector, 3*to)},
		fmm.Fields{Scalar: view(inScalar, from), Vector: view(inVector, 3*from)}, nil
}

//export libfmmProduct
func libfmmProduct(handle C.fmm_plan, rhs C.int64_t, outScalar, outVector, inScalar, inVector unsafe.Pointer, adjoint C.int32_t) C.fmm_status {
	return onPlan(handle, func(h *held) error {
		out, in, err := h.fields(rhs, outScalar, outVector, inScalar, inVector, adjoint != 0)
		if err != nil {
			return err
		}
		if adjoint != 0 {
			return h.plan.Adjoint(context.Background(), out, in)
		}
		return h.plan.Eval(context.Background(), out, in)
	})
}

//export libfmmCheck
func libfmmCheck(handle C.fmm_plan, rhs C.int64_t, outScalar, outVector, inScalar, inVector unsafe.Pointer,
	samples C.int64_t, adjoint C.int32_t, result *C.double) C.fmm_status {
	return onPlan(handle, func(h *held) error {
		if result == nil {
			return null("errors")
		}
		out, in, err := h.fields(rhs, outScalar, outVector, inScalar, inVector, adjoint != 0)
		if err != nil {
			return err
		}
		errs, err := h.plan.Check(context.Background(), out, in, int(samples), adjoint != 0)
		if err == nil {
			*(*[2]float64)(unsafe.Pointer(result)) = [2]float64{errs.Scalar, errs.Vector}
		}
		return err
	})
}

//export libfmmFree
func libfmmFree(handle C.fmm_plan) C.fmm_status {
	return status(func() error { return release(uint64(handle)) })
}
