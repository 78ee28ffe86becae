/* The planned multipole product for the 3D Helmholtz equation:
 *
 *   v(x) = sum over sources y of  u(y) G(x,y) + d(y) . grad_y G(x,y),
 *   G(x,y) = exp(ik|x-y|) / (4 pi |x-y|),  skipping pairs at zero distance.
 *
 * Arrays are in C order: points [n][3], charges and potentials [n][rhs],
 * dipoles and gradients [n][3][rhs]. No pointer is kept after a call returns.
 * Any thread may call any function; products on one plan take turns. */
#ifndef FMM_H
#define FMM_H

#include <stdint.h>

#ifdef __cplusplus
#include <complex>
typedef std::complex<double> fmm_complex;
extern "C" {
#else
typedef double _Complex fmm_complex;
#endif

/* After any status but FMM_OK, fmm_last_error tells the cause. */
typedef enum {
    FMM_OK = 0,
    FMM_ERROR_ARGUMENT = 1, /* bad input, or a problem that cannot be planned */
    FMM_ERROR_FILE = 2,     /* a file that cannot be read or written, or is damaged */
    FMM_ERROR_INTERNAL = 3, /* a fault in the library */
    FMM_ERROR_FORKED = 4    /* the library's threads do not survive fork() */
} fmm_status;

/* A handle. Zero is never a plan, and a freed handle is refused, not reused. */
typedef uint64_t fmm_plan;

/* Zero is the default of every field. */
typedef struct {
    double tol;            /* relative l2 error; 1e-3 by default */
    int64_t n_targets;
    const double *targets; /* the sources by default */
    const char *platform;  /* a platform file; this machine by default */
    int32_t dipoles;       /* plan for dipoles as well as charges */
    int32_t gradient;      /* plan for gradients as well as potentials */
    int32_t rhs;           /* the batch to tune for; any number may be applied */
    int32_t workers;       /* the platform's cores by default */
} fmm_options;

typedef struct {
    int64_t n_sources, n_targets;
    double k_real, k_imag;
    double tol, measured_error;
    double predicted_seconds;
    int64_t predicted_bytes;
    int32_t dipoles, gradient, rhs, workers;
} fmm_info;

/* Plans the product and proves the plan against the direct sum. Options may be
 * NULL. On failure *plan is 0, here and in fmm_load. */
fmm_status fmm_build(fmm_plan *plan, int64_t n_sources, const double *sources,
                     double k_real, double k_imag, const fmm_options *options);

/* Plan files are those of the fmmplan and fmmexec commands. A failed save
 * leaves an earlier file as it was. */
fmm_status fmm_save(fmm_plan plan, const char *path);
fmm_status fmm_load(fmm_plan *plan, const char *path);

/* Makes the plan's tables now, so that the first product does not. Optional. */
fmm_status fmm_prepare(fmm_plan plan);

fmm_status fmm_get_info(fmm_plan plan, fmm_info *info);

/* potentials = G charges. */
fmm_status fmm_apply(fmm_plan plan, int64_t rhs, fmm_complex *potentials, const fmm_complex *charges);

/* The whole operator. One of the outputs and one of the inputs may be NULL. */
fmm_status fmm_eval(fmm_plan plan, int64_t rhs, fmm_complex *potentials, fmm_complex *gradients,
                    const fmm_complex *charges, const fmm_complex *dipoles);

/* The conjugate transpose of fmm_eval, from the targets to the sources.
 * in_vector needs a plan with gradient, and out_vector one with dipoles. */
fmm_status fmm_adjoint(fmm_plan plan, int64_t rhs, fmm_complex *out_scalar, fmm_complex *out_vector,
                       const fmm_complex *in_scalar, const fmm_complex *in_vector);

/* Compares a result of fmm_eval, or of fmm_adjoint if adjoint is not 0, with the
 * direct sum at sampled points. errors receives the relative l2 errors of the
 * scalar and of the vector output. */
fmm_status fmm_check(fmm_plan plan, int64_t rhs, const fmm_complex *out_scalar, const fmm_complex *out_vector,
                     const fmm_complex *in_scalar, const fmm_complex *in_vector,
                     int64_t samples, int32_t adjoint, double errors[2]);

/* Waits for the plan's calls in other threads, then frees it. Freeing 0 does nothing. */
fmm_status fmm_free(fmm_plan plan);

/* The message of this thread's latest failure. It lasts until the next one. */
const char *fmm_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
