#include "imaging/ct/resample.h"

#include <omp.h>
#include <string.h>

// Along one axis, each new voxel is a weighted sum of `width` old ones.
typedef struct taps {
    int width, first_used, used;
    int *first;    // [new size], from first_used
    float *weight; // [new size][width]
} taps;

static taps make_taps(ost_arena *arena, int old_size, int size, double start, double ratio) {
    double half = ost_max(ratio, 1.0) + 0.2;
    taps made = {.width = ost_min_int((int)ceil(2 * half), old_size), .first = OST_NEW(arena, int, size)};
    made.weight = OST_NEW(arena, float, (size_t)size *made.width);
    for (int n = 0; n < size && !arena->failed; n++) {
        double at = start + n * ratio, sum = 0;
        int first = (int)ost_clamp(ceil(at - half), 0, old_size - made.width);
        float *weight = made.weight + (size_t)n * made.width;
        for (int t = 0; t < made.width; t++) {
            sum += weight[t] = (float)ost_max(half - fabs(first + t - at), 1e-9);
        }
        for (int t = 0; t < made.width; t++) {
            weight[t] /= (float)sum;
        }
        made.first_used = n ? made.first_used : first;
        made.first[n] = first - made.first_used;
        made.used = made.first[n] + made.width;
    }
    return made;
}

// Across slices, then across rows, so that the one pass that cannot use vectors has least to do.
static void resample_slice(const ost_image *image, const taps axis[3], const ost_ct_resampling *how, int k,
                           float *plane, ost_image *copy) {
    const int wide = axis[0].used;
    float *row = plane + (size_t)wide * axis[1].used;
    for (int j = 0; j < axis[1].used; j++) {
        float *restrict sum = plane + (size_t)j * wide;
        memset(sum, 0, wide * sizeof *sum);
        for (int t = 0; t < axis[2].width; t++) {
            size_t slice = (size_t)axis[2].first_used + axis[2].first[k] + t;
            const int16_t *from = image->values +
                                  (slice * image->size[1] + axis[1].first_used + j) * image->size[0] +
                                  axis[0].first_used;
            float weight = axis[2].weight[k * axis[2].width + t];
            for (int i = 0; i < wide && weight > 1e-6F; i++) {
                sum[i] += weight * (float)from[i];
            }
        }
    }
    for (int j = 0; j < copy->size[1]; j++) {
        memset(row, 0, wide * sizeof *row);
        for (int t = 0; t < axis[1].width; t++) {
            const float *from = plane + (size_t)(axis[1].first[j] + t) * wide;
            float weight = axis[1].weight[j * axis[1].width + t];
#pragma omp simd
            for (int i = 0; i < wide; i++) {
                row[i] += weight * from[i];
            }
        }
        int16_t *to = copy->values + ((size_t)k * copy->size[1] + j) * copy->size[0];
        const float *weight = axis[0].weight;
        for (int i = 0; i < copy->size[0]; i++) {
            float sum = 0;
            for (int t = 0; t < axis[0].width; t++) {
                sum += *weight++ * row[axis[0].first[i] + t];
            }
            sum = sum > how->floor ? sum : how->floor;
            to[i] = (int16_t)(sum < how->ceiling ? sum : how->ceiling);
        }
    }
}

ost_status ost_ct_scan_resample(const ost_run *run, ost_arena *arena, const ost_ct_scan *scan,
                                const ost_ct_resampling *how, ost_image *copy) {
    OST_SCRATCH(scratch);
    const ost_image *image = scan->image;
    ost_vec3 middle = ost_ct_scan_index(scan, how->centre), start;
    taps axis[3];
    *copy = (ost_image){0};
    for (int a = 0; a < 3; a++) {
        double step = v3_length(image->to_patient.step[a]), last = image->size[a] - 1;
        double end = ost_clamp(middle.axis[a] + how->reach / step, 0, last), ratio = how->spacing / step;
        start.axis[a] = ost_clamp(middle.axis[a] - how->reach / step, 0, last);
        copy->size[a] = 1 + (int)((end - start.axis[a]) / ratio);
        copy->to_patient.step[a] = v3_scale(image->to_patient.step[a], ratio);
        axis[a] = make_taps(scratch, image->size[a], copy->size[a], start.axis[a], ratio);
    }
    copy->to_patient.origin = ost_affine_apply(&image->to_patient, start.x, start.y, start.z);
    copy->values = OST_NEW(arena, int16_t, ost_image_voxel_count(copy));
    const int threads = ost_run_threads(run);
    size_t plane_size = (size_t)axis[0].used * (axis[1].used + 1);
    float *planes = OST_NEW(scratch, float, plane_size *threads);
    OST_CHECK_MEMORY(scratch, run->error);
    OST_CHECK_MEMORY(arena, run->error);
#pragma omp parallel for schedule(dynamic, 4) num_threads(threads)
    for (int k = 0; k < copy->size[2]; k++) {
        resample_slice(image, axis, how, k, planes + plane_size * omp_get_thread_num(), copy);
    }
    return OST_OK;
}

// Values within 2047 of zero leave room for the weights' sum of 16 in 16 bits.
static inline void add_five(const int16_t *const from[5], int count, int16_t *restrict to) {
#pragma omp simd
    for (int i = 0; i < count; i++) {
        to[i] = (int16_t)((int16_t)(from[0][i] + from[4][i] + 4 * (from[1][i] + from[3][i]) + 6 * from[2][i] +
                                    8) >>
                          4);
    }
}

static void filter_across(const int16_t *values, size_t length, int size, int at, int stride, int16_t *to) {
    const int16_t *from[5];
    for (int t = 0; t < 5; t++) {
        from[t] = values + length * ost_min_int(ost_max_int(at + (t - 2) * stride, 0), size - 1);
    }
    add_five(from, (int)length, to);
}

ost_status ost_ct_smooth(const ost_run *run, ost_arena *arena, const ost_image *image, int stride,
                         ost_image *smooth) {
    OST_SCRATCH(scratch);
    const int *size = image->size, threads = ost_run_threads(run), pad = 2 * stride;
    size_t area = (size_t)size[0] * size[1], room = area + size[0] + 2 * pad;
    int16_t *planes = OST_NEW(scratch, int16_t, room * threads);
    *smooth = *image;
    smooth->values = OST_NEW(arena, int16_t, ost_image_voxel_count(image));
    OST_CHECK_MEMORY(scratch, run->error);
    OST_CHECK_MEMORY(arena, run->error);
#pragma omp parallel for schedule(dynamic, 4) num_threads(threads)
    for (int k = 0; k < size[2]; k++) {
        int16_t *plane = planes + room * omp_get_thread_num(), *row = plane + area + pad;
        filter_across(image->values, area, size[2], k, stride, plane);
        for (int j = 0; j < size[1]; j++) {
            filter_across(plane, size[0], size[1], j, stride, row);
            for (int p = 1; p <= pad; p++) {
                row[-p] = row[0];
                row[size[0] - 1 + p] = row[size[0] - 1];
            }
            add_five((const int16_t *[]){row - pad, row - stride, row, row + stride, row + pad}, size[0],
                     smooth->values + k * area + (size_t)j * size[0]);
        }
    }
    return OST_OK;
}
