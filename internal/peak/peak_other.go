//go:build !unix

package peak

import "os"

// Peak memory is measured on Unix only, and is 0 elsewhere.

func Of(*os.ProcessState) int64 { return 0 }

func Own() int64 { return 0 }
