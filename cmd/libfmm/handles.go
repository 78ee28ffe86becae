//go:build cgo

package main

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/fmmplan/fmm"
)

// Handles are counted up and never reused, so that a stale one is an error and
// not another plan. A cgo.Handle would panic instead.
var (
	handles    sync.Map // uint64 to *held
	lastHandle atomic.Uint64

	errHandle = errors.New("the handle is not a plan: it was never built or loaded, or has been freed")
)

// held is a plan that C holds. Calls share the lock, and freeing takes it alone.
type held struct {
	sync.RWMutex
	plan *fmm.Plan // nil once freed
	info fmm.Info
}

func register(p *fmm.Plan) uint64 {
	handle := lastHandle.Add(1)
	handles.Store(handle, &held{plan: p, info: p.Info()})
	return handle
}

func with(handle uint64, use func(*held) error) error {
	value, ok := handles.Load(handle)
	if !ok {
		return errHandle
	}
	h := value.(*held)
	h.RLock()
	defer h.RUnlock()
	if h.plan == nil {
		return errHandle
	}
	return use(h)
}

func release(handle uint64) error {
	value, ok := handles.LoadAndDelete(handle)
	if !ok {
		return errHandle
	}
	h := value.(*held)
	h.Lock()
	defer h.Unlock()
	h.plan.Close()
	h.plan = nil
	return nil
}
