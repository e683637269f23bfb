// Anatomy changes little from one slice to the next, and about equally. At a step, every edge of the heart
// jumps between the same two slices.
#include "imaging/ct/steps.h"

#include "base/sort.h"

#include <stdlib.h>

#define STANDS_OUT 1.25 // times the change between the slices round about
enum { SPARSE = 3, NEIGHBOURS = 5, SIDE = 8, TILES = SIDE * SIDE, LEAST_TILES = 9 };

typedef float tiles[TILES];

// The squared change beyond noise, where either slice holds more than soft tissue and neither lung.
// Returns how one-sided it is: a shift brightens as much as it darkens, and the flat end of something does
// not.
static double measure_change(const ost_ct_scan *scan, int slice, tiles change) {
    double total = 1, rising = 0;
    const int *size = scan->image->size, noise = (int)(2 * scan->noise), bright = (int)(0.4 * scan->blood);
    size_t area = (size_t)size[0] * size[1];
    for (int j = 0; j < size[1]; j += SPARSE) {
        const int16_t *here = scan->image->values + slice * area + (size_t)j * size[0], *next = here + area;
        for (int tile = 0; tile < SIDE; tile++) {
            float sum = 0, rise = 0;
#pragma omp simd reduction(+ : sum, rise)
            for (int i = tile * size[0] / SIDE; i < (tile + 1) * size[0] / SIDE; i++) {
                int low = ost_min_int(here[i], next[i]), high = ost_max_int(here[i], next[i]);
                float jump =
                    (float)(((high > bright) & (low > OST_CT_LUNG_HU)) * ost_max_int(high - low - noise, 0));
                sum += jump * jump;
                rise += (float)(next[i] > here[i]) * jump * jump;
            }
            change[j * SIDE / size[1] * SIDE + tile] += sum;
            total += sum;
            rising += rise;
        }
    }
    return fabs(2 * rising / total - 1);
}

// The share of the tiles with edges in which slice `k` stands out. The flat end of a bone fills few of them.
static double jumping_share(const ost_ct_scan *scan, tiles *change, int k) {
    int edged = 0, jumping = 0;
    for (int t = 0; t < TILES; t++) {
        double around = 0;
        for (int n = 3; n <= NEIGHBOURS; n++) {
            around = ost_max(around, ost_max(change[k - n][t], change[k + n][t]));
        }
        if (ost_max(around, change[k][t]) > 0.3 * ost_square(scan->blood)) {
            edged++;
            jumping += change[k][t] > STANDS_OUT * around;
        }
    }
    return jumping < LEAST_TILES ? 0 : (double)jumping / edged;
}

ost_status ost_ct_steps_find(const ost_ct_scan *scan, ost_ct_steps *steps, ost_error *error) {
    OST_SCRATCH(scratch);
    const int count = scan->image->size[2] - 1;
    tiles *change = ost_arena_new(scratch, count, sizeof *change);
    double *share = OST_NEW(scratch, double, count);
    bool *is_balanced = OST_NEW(scratch, bool, count);
    OST_CHECK_MEMORY(scratch, error);
    *steps = (ost_ct_steps){0};
    for (int k = 0; k < count; k++) {
        is_balanced[k] = measure_change(scan, k, change[k]) < 0.6;
    }
    for (int k = NEIGHBOURS; k < count - NEIGHBOURS; k++) {
        share[k] = is_balanced[k] ? jumping_share(scan, change, k) : 0;
    }
    for (int k = NEIGHBOURS; k < count - NEIGHBOURS && steps->count < OST_CT_MOST_STEPS; k++) {
        if (share[k] >= 0.54 && share[k] > ost_max(share[k - 1], share[k - 2]) &&
            share[k] >= ost_max(share[k + 1], share[k + 2])) {
            steps->slice[steps->count++] =
                k + 0.5 + (share[k + 1] - share[k - 1]) / (share[k - 1] + share[k] + share[k + 1]);
        }
    }
    return OST_OK;
}

bool ost_ct_steps_cut(const ost_ct_steps *steps, const ost_ct_scan *scan, const ost_ct_station *station) {
    double slice = ost_ct_scan_index(scan, station->centre).z,
           spacing = v3_length(scan->image->to_patient.step[2]);
    double reach =
        station->radius * v3_length(v3_cross(station->tangent, scan->slice_normal)) + scan->blur_mm[1];
    bool is_cut = false;
    for (int s = 0; s < steps->count; s++) {
        is_cut |= fabs(slice - steps->slice[s]) * spacing < reach;
    }
    return is_cut;
}
