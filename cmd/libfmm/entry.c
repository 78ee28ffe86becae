//go:build cgo

/* The public functions. Each enters Go unless the process has been forked,
 * where the Go runtime would wait for ever on threads that no longer exist. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "_cgo_export.h"

/* Not a _Thread_local buffer: Go puts all of a library's thread-local data in
 * the static block, where dlopen has only a little room. */
static pthread_key_t last_error;
static int forked;

#ifndef _WIN32
static void note_fork(void) { forked = 1; }
#endif

__attribute__((constructor)) static void start(void) {
    pthread_key_create(&last_error, free);
#ifndef _WIN32
    pthread_atfork(NULL, NULL, note_fork);
#endif
}

const char *fmm_last_error(void) {
    const char *message = pthread_getspecific(last_error);
    return message ? message : "";
}

void libfmm_set_error(const char *message) {
    free(pthread_getspecific(last_error));
    pthread_setspecific(last_error, strdup(message));
}

static fmm_status refuse_fork(void) {
    libfmm_set_error("libfmm cannot run in a process forked after it was loaded; spawn a new process instead");
    return FMM_ERROR_FORKED;
}

#define ENTER(call) (forked ? refuse_fork() : (call))

fmm_status fmm_build(fmm_plan *plan, int64_t n_sources, const double *sources, double k_real, double k_imag,
                     const fmm_options *options) {
    if (plan) *plan = 0;
    return ENTER(libfmmBuild(plan, n_sources, (double *)sources, k_real, k_imag, (fmm_options *)options));
}

fmm_status fmm_save(fmm_plan plan, const char *path) { return ENTER(libfmmSave(plan, (char *)path)); }

fmm_status fmm_load(fmm_plan *plan, const char *path) {
    if (plan) *plan = 0;
    return ENTER(libfmmLoad(plan, (char *)path));
}

fmm_status fmm_prepare(fmm_plan plan) { return ENTER(libfmmPrepare(plan)); }

fmm_status fmm_get_info(fmm_plan plan, fmm_info *info) { return ENTER(libfmmInfo(plan, info)); }

fmm_status fmm_apply(fmm_plan plan, int64_t rhs, fmm_complex *potentials, const fmm_complex *charges) {
    return fmm_eval(plan, rhs, potentials, NULL, charges, NULL);
}

fmm_status fmm_eval(fmm_plan plan, int64_t rhs, fmm_complex *potentials, fmm_complex *gradients,
                    const fmm_complex *charges, const fmm_complex *dipoles) {
    return ENTER(libfmmProduct(plan, rhs, potentials, gradients, (void *)charges, (void *)dipoles, 0));
}

fmm_status fmm_adjoint(fmm_plan plan, int64_t rhs, fmm_complex *out_scalar, fmm_complex *out_vector,
                       const fmm_complex *in_scalar, const fmm_complex *in_vector) {
    return ENTER(libfmmProduct(plan, rhs, out_scalar, out_vector, (void *)in_scalar, (void *)in_vector, 1));
}

fmm_status fmm_check(fmm_plan plan, int64_t rhs, const fmm_complex *out_scalar, const fmm_complex *out_vector,
                     const fmm_complex *in_scalar, const fmm_complex *in_vector, int64_t samples, int32_t adjoint,
                     double errors[2]) {
    return ENTER(libfmmCheck(plan, rhs, (void *)out_scalar, (void *)out_vector, (void *)in_scalar, (void *)in_vector,
                             samples, adjoint, errors));
}

fmm_status fmm_free(fmm_plan plan) { return plan ? ENTER(libfmmFree(plan)) : FMM_OK; }
