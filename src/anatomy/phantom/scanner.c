// From attenuation to an image: a point spread, noise that shares it, and one heartbeat's slab out of place.
#include "anatomy/phantom/scan.h"

#include <string.h>

#define FWHM_PER_SIGMA 2.355
#define SLICE_PROFILE 1.25 // its full width at half maximum, in slice spacings
#define THINNEST_MM 0.6    // of that profile: a detector row
enum { MAX_REACH = 48 };

typedef struct kernel {
    int reach;
    float weights[2 * MAX_REACH + 1]; // from -reach
    double noise_gain;
} kernel;

// A Gaussian less `overshoot` of one twice as wide, as sharp reconstructions ring. Lengths are in samples.
static kernel kernel_make(double sigma, double overshoot, double shift) {
    kernel made = {.reach = ost_min_int((int)ceil((overshoot > 0 ? 5 : 3) * sigma + fabs(shift)), MAX_REACH)};
    double sum = 0, squares = 0;
    for (int n = -made.reach; n <= made.reach; n++) {
        double x = ost_square((n - shift) / sigma),
               weight = (1 + overshoot) * exp(-x / 2) - overshoot / 2 * exp(-x / 8);
        made.weights[n + made.reach] = (float)weight;
        sum += weight;
        squares += weight * weight;
    }
    for (int n = 0; n <= 2 * made.reach; n++) {
        made.weights[n] /= (float)sum;
    }
    made.noise_gain = sqrt(squares) / sum;
    return made;
}

static void accumulate(float *restrict sum, const float *restrict from, float weight, int count) {
    for (int n = 0; n < count; n++) {
        sum[n] += weight * from[n];
    }
}

// Line `at` of `lines`, which lie `stride` apart, blurred across them. The first and last lines repeat.
static void blur_across(const kernel *blur, const float *lines, size_t stride, int line_count, int at,
                        int width, float *out) {
    memset(out, 0, width * sizeof *out);
    for (int n = -blur->reach; n <= blur->reach; n++) {
        accumulate(out, lines + stride * ost_max_int(ost_min_int(at + n, line_count - 1), 0),
                   blur->weights[n + blur->reach], width);
    }
}

// `spare` holds a slice, and a row with MAX_REACH more at each end.
static void blur_slice(const kernel blurs[2], const int size[3], float *slice, float *spare) {
    const int width = size[0];
    float *row = spare + (size_t)width * size[1] + MAX_REACH;
    for (int j = 0; j < size[1]; j++) {
        blur_across(&blurs[1], slice, width, size[1], j, width, row);
        for (int n = 1; n <= blurs[0].reach; n++) {
            row[-n] = row[0];
            row[width - 1 + n] = row[width - 1];
        }
        blur_across(&blurs[0], row - blurs[0].reach, 1, 2 * blurs[0].reach + 1, blurs[0].reach, width,
                    spare + (size_t)j * width);
    }
    memcpy(slice, spare, (size_t)width * size[1] * sizeof *slice);
}

// Uniform noise, which the blur makes Gaussian.
static void add_noise(ost_random random, double deviation, size_t count, float *values) {
    const float scale = (float)(deviation * sqrt(12) / 65536);
    random.state = ost_random_bits(&random);
    uint64_t bits = 0;
    for (size_t n = 0; n < count; n++) {
        bits = n % 4 ? bits >> 16 : ost_random_bits(&random);
        values[n] += scale * (float)((int)(bits & 0xffff) - 32768);
    }
}

ost_status ost_scanner_acquire(ost_run *run, ost_random *random, float *sharp, int parts,
                               double drawn_blur_mm, ost_image *image) {
    const ost_options *options = &run->options;
    const int *size = image->size, fine_count = size[2] * parts;
    const size_t plane = (size_t)size[0] * size[1];
    const double pixel = options->pixel_mm, fine = options->slice_mm / parts,
                 drawn = ost_square(drawn_blur_mm);
    double overshoot = ost_max(ost_random_uniform(random, -0.25, 0.25), 0),
           heading = ost_random_uniform(random, 0, 2 * M_PI);
    double sigma = sqrt(ost_max(ost_square(options->blur_mm / FWHM_PER_SIGMA) - drawn, 0.01)) / pixel;
    double thickness = ost_max(SLICE_PROFILE * options->slice_mm, THINNEST_MM);
    const kernel still[] = {kernel_make(sigma, overshoot, 0), kernel_make(sigma, overshoot, 0)};
    const kernel moved[] = {kernel_make(sigma, overshoot, options->step_mm * cos(heading) / pixel),
                            kernel_make(sigma, overshoot, options->step_mm * sin(heading) / pixel)};
    const kernel axial =
        kernel_make(sqrt(ost_max(ost_square(thickness / FWHM_PER_SIGMA) - drawn, 0.01)) / fine, 0, 0);
    const double white = options->noise_hu / (ost_square(still[0].noise_gain) * axial.noise_gain);
    const int slab_first = (int)(ost_random_uniform(random, 0.3, 0.6) * fine_count);
    const int slab_end = slab_first + (int)(ost_random_uniform(random, 12, 25) / fine);
    const uint64_t seed = ost_random_bits(random);
    bool failed = false;
#pragma omp parallel num_threads(ost_run_threads(run)) reduction(|| : failed)
    {
        OST_SCRATCH(scratch);
        float *spare = OST_NEW(scratch, float, plane + size[0] + 2 * MAX_REACH);
        failed = !spare;
#pragma omp for schedule(dynamic, 4)
        for (int k = 0; k < fine_count; k++) {
            if (spare) {
                add_noise((ost_random){seed + (uint64_t)k}, white, plane, sharp + k * plane);
                blur_slice(k >= slab_first && k < slab_end ? moved : still, size, sharp + k * plane, spare);
            }
        }
#pragma omp for schedule(dynamic, 4)
        for (int j = 0; j < size[1]; j++) {
            for (int k = 0; spare && k < size[2]; k++) {
                blur_across(&axial, sharp + (size_t)j * size[0], plane, fine_count, k * parts, size[0],
                            spare);
                int16_t *row = image->values + k * plane + (size_t)j * size[0];
                for (int i = 0; i < size[0]; i++) { // the range of 12 bits
                    float raised = spare[i] + 1024.5F;
                    raised = raised > 0 ? raised : 0;
                    row[i] = (int16_t)((int)(raised < 4095 ? raised : 4095) - 1024);
                }
            }
        }
    }
    return failed ? ost_out_of_memory(run->error) : OST_OK;
}
