/* What the library does with misuse, from threads and after a fork. Its
 * arithmetic is tested through the Python package and the Fortran module. */
#define _POSIX_C_SOURCE 200809L
#include <complex.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fmm.h>

#define EXPECT(condition)                                                                              \
    do {                                                                                               \
        if (!(condition)) {                                                                            \
            fprintf(stderr, "line %d: %s (last error: %s)\n", __LINE__, #condition, fmm_last_error()); \
            exit(1);                                                                                   \
        }                                                                                              \
    } while (0)
#define FAILS(call, status, words) EXPECT((call) == (status) && strstr(fmm_last_error(), words))

enum { N = 500, THREADS = 4 };

static double points[N][3];
static fmm_complex charges[N], dipoles[N][3], expected[N];
static fmm_plan plan;

static void *apply_until_freed(void *unused) {
    fmm_complex potentials[N];
    EXPECT(fmm_last_error()[0] == '\0');
    while (fmm_apply(plan, 1, potentials, charges) == FMM_OK) EXPECT(!memcmp(potentials, expected, sizeof expected));
    EXPECT(strstr(fmm_last_error(), "freed"));
    return unused;
}

static void test_misuse(void) {
    fmm_plan other = 1;
    fmm_options options = {.n_targets = 5};
    fmm_complex out[N] = {7};
    FAILS(fmm_build(NULL, N, points[0], 1, 0, NULL), FMM_ERROR_ARGUMENT, "plan is NULL");
    FAILS(fmm_build(&other, N, NULL, 1, 0, NULL), FMM_ERROR_ARGUMENT, "sources is NULL");
    FAILS(fmm_build(&other, -1, points[0], 1, 0, NULL), FMM_ERROR_ARGUMENT, "-1 sources");
    FAILS(fmm_build(&other, N, points[0], 1, 0, &options), FMM_ERROR_ARGUMENT, "targets is NULL");
    FAILS(fmm_load(&other, "no-such.plan"), FMM_ERROR_FILE, "no-such.plan");
    EXPECT(other == 0 && fmm_free(other) == FMM_OK);
    FAILS(fmm_save(plan, "no-such/a.plan"), FMM_ERROR_FILE, "no-such/a.plan");
    FAILS(fmm_prepare(12345), FMM_ERROR_ARGUMENT, "not a plan");
    FAILS(fmm_apply(plan, 0, out, charges), FMM_ERROR_ARGUMENT, "rhs is 0");
    FAILS(fmm_eval(plan, 1, out, NULL, charges, dipoles[0]), FMM_ERROR_ARGUMENT, "ipoles");
    EXPECT(fmm_apply(plan, 1, out, NULL) == FMM_ERROR_ARGUMENT && out[0] == 7);
}

static void test_fork(void) {
    int status;
    pid_t child = fork();
    if (child == 0) _exit(fmm_apply(plan, 1, expected, charges));
    EXPECT(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == FMM_ERROR_FORKED);
}

static void test_freeing_under_threads(void) {
    pthread_t threads[THREADS];
    fmm_complex potentials[N];
    for (int i = 0; i < THREADS; i++) EXPECT(pthread_create(&threads[i], NULL, apply_until_freed, NULL) == 0);
    for (int i = 0; i < 20; i++) EXPECT(fmm_apply(plan, 1, potentials, charges) == FMM_OK);
    EXPECT(fmm_free(plan) == FMM_OK);
    for (int i = 0; i < THREADS; i++) EXPECT(pthread_join(threads[i], NULL) == 0);
    FAILS(fmm_free(plan), FMM_ERROR_ARGUMENT, "freed");
}

int main(void) {
    for (int i = 0; i < N; i++) {
        for (int d = 0; d < 3; d++) points[i][d] = sin((d + 1.0) * i);
        charges[i] = cexp(I * i);
    }
    EXPECT(fmm_build(&plan, N, points[0], 3, 0.5, NULL) == FMM_OK);
    memset(points, 0, sizeof points); /* the plan has its own */
    EXPECT(fmm_apply(plan, 1, expected, charges) == FMM_OK && expected[0] != 0);
    test_misuse();
    test_fork();
    test_freeing_under_threads();
    puts("C interface: ok");
    return 0;
}
