// Times the reading of one image, from a cold start: bench_image_read INPUT THREADS
#include "io/image.h"

#include <omp.h>
#include <stdio.h>

int main(int count, const char *const *arguments) {
    if (count != 3) {
        fprintf(stderr, "usage: bench_image_read INPUT THREADS\n");
        return 2;
    }
    OST_SCRATCH(arena);
    ost_error error;
    ost_run run = {.arena = arena, .error = &error};
    ost_options_init(&run.options);
    ost_image image;
    double start = omp_get_wtime();
    if (ost_options_set(&run.options, "threads", arguments[2], &error) != OST_OK ||
        ost_image_read(&run, arena, arguments[1], &image) != OST_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    printf("%.3f\n", omp_get_wtime() - start);
    return 0;
}
