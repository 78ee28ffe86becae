/* Times the C interface for "bench interfaces", which says what the arguments are. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <fmm.h>

static void need(int ok, const char *what) {
    if (!ok) {
        fprintf(stderr, "%s\n", what);
        exit(1);
    }
}

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + 1e-9 * t.tv_nsec;
}

#define TIMED(succeeded)                    \
    do {                                    \
        double start = now();               \
        int ok = (succeeded);               \
        printf("%.9f\n", now() - start);    \
        need(ok, fmm_last_error());         \
    } while (0)

static void *read_raw(const char *path, size_t bytes) {
    FILE *file = fopen(path, "rb");
    void *data = malloc(bytes);
    need(file && data && fread(data, 1, bytes, file) == bytes, path);
    fclose(file);
    return data;
}

static void build(char **arg) {
    size_t n = strtoull(arg[0], NULL, 10);
    double *points = read_raw("points.raw", 3 * n * sizeof *points);
    fmm_options options = {.tol = atof(arg[3]), .workers = atoi(arg[4]), .platform = "platform.yaml"};
    fmm_plan plan;
    TIMED(!fmm_build(&plan, n, points, atof(arg[1]), atof(arg[2]), &options) && !fmm_save(plan, "built.plan"));
}

static void apply(char **arg) {
    int rhs = atoi(arg[0]), vector_in = atoi(arg[1]), vector_out = atoi(arg[2]), adjoint = atoi(arg[3]);
    fmm_plan plan;
    fmm_info info;
    TIMED(!fmm_load(&plan, "workload.plan") && !fmm_prepare(plan) && !fmm_get_info(plan, &info));
    size_t n = info.n_sources * rhs, outputs = n * (vector_out ? 4 : 1);
    fmm_complex *in = read_raw("in.raw", n * (vector_in ? 4 : 1) * sizeof *in), *out = calloc(outputs, sizeof *out);
    need(out != NULL, "out of memory");
    for (int i = 0; i < atoi(arg[4]); i++)
        TIMED(!(adjoint ? fmm_adjoint : fmm_eval)(plan, rhs, out, vector_out ? out + n : NULL, in, vector_in ? in + n : NULL));
    FILE *file = fopen("out.raw", "wb");
    need(file && fwrite(out, sizeof *out, outputs, file) == outputs && fclose(file) == 0, "out.raw");
}

int main(int argc, char **argv) {
    need(argc == 7, "usage: timing build|apply, and five numbers");
    (strcmp(argv[1], "build") == 0 ? build : apply)(argv + 2);
    return 0;
}
