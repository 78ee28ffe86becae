/* Plans a helix, saves and loads the plan, applies it and checks the result.
 *
 *   cc product.c $(pkg-config --cflags --libs fmm) -lm */
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <fmm.h>

enum { N = 20000 };

static double points[N][3];
static fmm_complex charges[N], potentials[N];

static void must(fmm_status status) {
    if (status != FMM_OK) {
        fprintf(stderr, "%s\n", fmm_last_error());
        exit(1);
    }
}

int main(void) {
    for (int i = 0; i < N; i++) {
        points[i][0] = cos(0.05 * i);
        points[i][1] = sin(0.05 * i);
        points[i][2] = 2.0 * i / N;
        charges[i] = cexp(I * 0.37 * i * i);
    }

    fmm_plan plan;
    fmm_options options = {.tol = 1e-4};
    must(fmm_build(&plan, N, &points[0][0], 12.5, 0, &options));
    must(fmm_save(plan, "helix.plan"));
    must(fmm_free(plan));

    double errors[2];
    must(fmm_load(&plan, "helix.plan"));
    must(fmm_apply(plan, 1, potentials, charges));
    must(fmm_check(plan, 1, potentials, NULL, charges, NULL, 200, 0, errors));
    must(fmm_free(plan));

    printf("C: v[0] = %.4f%+.4fi, relative error %.1e\n", creal(potentials[0]), cimag(potentials[0]), errors[0]);
    return errors[0] <= options.tol ? 0 : 1;
}
