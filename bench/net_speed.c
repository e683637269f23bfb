// Times a diffusion network's training step (100 patches) and its prediction of a tree (1000 points and 1000
// reverse steps), both from Hounsfield units on the host: bench_net_speed cpu|cuda THREADS cnn|resnet50 STEPS
// TREES It prints medians. A first step, which touches the memory, is left out.
#include "base/sort.h"
#include "learn/nets/network.h"
#include "support/check.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BATCH = 100, POINTS = 1000, MOST_RUNS = 1000 };

static ost_status take_step(ost_net *net, ost_net_case from, int number) {
    ost_net_sample samples[BATCH];
    ost_random random = {(uint64_t)number};
    for (int s = 0; s < BATCH; s++) {
        samples[s] = (ost_net_sample){from, (int)(ost_random_bits(&random) % POINTS),
                                      ost_random_normal(&random, 0, 1)};
    }
    double loss;
    OST_TRY(ost_net_gradient(net, samples, BATCH, &random, 1, &loss, NULL));
    return ost_net_update(net, ost_adamw_at(1e-5, 1e-3, number));
}

static ost_status measure(ost_run *run, const ost_net_design *design, ost_net_case from, bool trains,
                          int runs) {
    double wall_ms[MOST_RUNS], cpu_ms[MOST_RUNS], ratios[POINTS];
    ost_net *net;
    ost_status status = ost_net_open(run, design, trains ? BATCH : 0, &net);
    if (status == OST_OK) {
        ost_net_initialise(net, 1);
        status = trains ? take_step(net, from, 1) : OST_OK;
    }
    for (int r = 0; r < runs && status == OST_OK; r++) {
        const double start_s = omp_get_wtime();
        const clock_t start = clock();
        status = trains ? take_step(net, from, r + 2) : ost_net_predict(net, from, NULL, ratios);
        wall_ms[r] = 1e3 * (omp_get_wtime() - start_s);
        cpu_ms[r] = 1e3 * (double)(clock() - start) / CLOCKS_PER_SEC;
    }
    ost_net_close(net);
    OST_TRY(status);
    printf("%s %.2f ms, %.0f ms of CPU\n", trains ? "step" : "tree", ost_quantile(wall_ms, runs, 0.5),
           ost_quantile(cpu_ms, runs, 0.5));
    return OST_OK;
}

static ost_status bench(ost_run *run, char **arguments) {
    OST_TRY(ost_options_set(&run->options, "device", arguments[1], run->error));
    OST_TRY(ost_options_set(&run->options, "threads", arguments[2], run->error));
    const ost_net_design design = ost_net_design_of(
        strcmp(arguments[3], "cnn") == 0 ? OST_ENCODER_CNN : OST_ENCODER_RESNET50, OST_HEAD_ICD);
    const ost_tree tree = {.point_count = POINTS,
                           .points = OST_NEW(run->arena, ost_point, POINTS),
                           .vessels = &(ost_vessel){.last = POINTS - 1},
                           .arteries = &(ost_artery){.last = POINTS - 1}};
    int16_t *patches = OST_NEW(run->arena, int16_t, POINTS * OST_PATCH_VOXELS);
    OST_CHECK_MEMORY(run->arena, run->error);
    ost_random random = {1};
    for (int v = 0; v < POINTS * OST_PATCH_VOXELS; v++) {
        patches[v] = (int16_t)ost_random_uniform(&random, -200, 1000);
    }
    for (int p = 0; p < POINTS; p++) {
        tree.points[p] = (ost_point){.position = v3(0.1 * p, 0, 0), .parent = p - 1};
    }
    for (int job = 0; job < 2; job++) {
        const int runs = (int)ost_clamp(strtod(arguments[4 + job], NULL), 0, MOST_RUNS);
        OST_TRY(runs
                    ? measure(run, &design, (ost_net_case){.tree = &tree, .patches = patches}, job == 0, runs)
                    : OST_OK);
    }
    return OST_OK;
}

int main(int count, char **arguments) {
    OST_SCRATCH(arena);
    ost_error error = {.message = "usage: bench_net_speed cpu|cuda THREADS cnn|resnet50 STEPS TREES"};
    ost_run run = default_run(arena, &error);
    if (count != 6 || bench(&run, arguments) != OST_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    return 0;
}
