//go:build !linux

package exec

import "errors"

const canMap = false

func mapMemory(int) ([]byte, error) { return nil, errors.ErrUnsupported }

func useSmallPages([]byte) {}

func unmapMemory([]byte) {}
