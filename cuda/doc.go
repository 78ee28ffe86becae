// Package cuda runs tasks on NVIDIA GPUs, as the devices of package exec.
//
// It needs the build tag cuda. Without it, [Bind] and [Measure] only say that the
// program has no CUDA. The kernels are in the folder kernels; their PTX is embedded,
// and the driver compiles it for the GPU at hand.
//
// The package has run only against the stand-in driver in testdata, and not yet on hardware.
package cuda

// Version changes whenever the speed of a kernel does, so that stored calibrations expire.
const Version = 2
