//go:build cuda

#define _GNU_SOURCE
#include <dlfcn.h>

int fmmInitResult;

// gorgonia.org/cu ends the process if cuInit fails. This definition takes the
// place of the driver's within the program, and keeps the failure for later.
__attribute__((visibility("hidden"))) int cuInit(unsigned flags) {
    int (*real)(unsigned) = (int (*)(unsigned))dlsym(RTLD_NEXT, "cuInit");
    fmmInitResult = real ? real(flags) : 3; // CUDA_ERROR_NOT_INITIALIZED
    return 0;
}
