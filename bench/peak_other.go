//go:build !unix

package main

import "os"

// Peak memory is measured on Unix only, and is 0 elsewhere.

func peakBytes(*os.ProcessState) int64 { return 0 }

func ownPeakBytes() int64 { return 0 }
