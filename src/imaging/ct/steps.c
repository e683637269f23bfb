// Anatomy changes little from one slice to the next, and about equally. At a step, every edge of the heart
// jumps between the same two slices.
#include "imaging/ct/steps.h"

#include "base/sort.h"

#include <stdlib.h>

#define STANDS_OUT 1.35 // times the change between the slices round about
enum { SPARSE = 3, NEIGHBOURS = 6 };

// The change beyond noise, where either slice holds more than soft tissue and neither lung.
static double change_after(const ost_ct_scan *scan, int slice) {
    const int *size = scan->image->size, noise = (int)(3 * scan->noise), bright = (int)(0.4 * scan->blood);
    size_t area = (size_t)size[0] * size[1];
    int64_t sum = 0;
    for (int j = 0; j < size[1]; j += SPARSE) {
        const int16_t *here = scan->image->values + slice * area + (size_t)j * size[0], *next = here + area;
        int row = 0;
        for (int i = 0; i < size[0]; i++) {
            int low = ost_min_int(here[i], next[i]), high = ost_max_int(here[i], next[i]);
            row += high > bright && low > OST_CT_LUNG_HU ? ost_max_int(high - low - noise, 0) : 0;
        }
        sum += row;
    }
    return (double)sum;
}

ost_status ost_ct_steps_find(const ost_ct_scan *scan, ost_ct_steps *steps, ost_error *error) {
    OST_SCRATCH(scratch);
    const int count = scan->image->size[2] - 1;
    double *change = OST_NEW(scratch, double, count);
    OST_CHECK_MEMORY(scratch, error);
    *steps = (ost_ct_steps){0};
    for (int k = 0; k < count; k++) {
        change[k] = change_after(scan, k);
    }
    for (int k = NEIGHBOURS; k < count - NEIGHBOURS && steps->count < OST_CT_MOST_STEPS; k++) {
        double around = 0;
        for (int n = 3; n <= NEIGHBOURS; n++) {
            around = ost_max(around, ost_max(change[k - n], change[k + n]));
        }
        bool is_peak = change[k] > ost_max(change[k - 1], change[k - 2]) &&
                       change[k] >= ost_max(change[k + 1], change[k + 2]);
        if (is_peak && change[k] > STANDS_OUT * around + 10 * scan->blood) {
            steps->slice[steps->count++] = k + 0.5;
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
