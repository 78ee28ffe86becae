//go:build !linux

package costmodel

// probe knows nothing of the topology on this system.
func probe() (threads []thread, memory Size) { return nil, 0 }
