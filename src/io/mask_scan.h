// One pass over a volume's values: a census of them all, and the voxels that may be lumen.
#ifndef OST_IO_MASK_SCAN_H
#define OST_IO_MASK_SCAN_H

#include "io/volume.h"

// A value this near to a whole number is that number: resampling and scaling leave such errors.
#define OST_WHOLE_TOLERANCE 0.002

enum { OST_CENSUS_BINS = 1 << 13 };

// Probabilities out of 255 overshoot this far when they are resampled.
enum { OST_LOWEST_IN_MASK = -64, OST_HIGHEST_IN_MASK = 320 };

typedef struct ost_tally {
    ost_label label;
    int64_t count;
    int64_t repeats; // voxels that follow one of the same value
} ost_tally;

// Of the values that are neither 0 nor NaN.
typedef struct ost_census {
    double lowest, highest;
    bool has_fractions;
    bool has_many_values; // more than the tallies hold, which are then incomplete
    int tally_count;
    ost_tally tallies[OST_MAX_LABELS];
    uint32_t bins[OST_CENSUS_BINS]; // positive values, by their leading bits as a float
} ost_census;

// How many values are at least `value`, to within 3% of it.
int64_t ost_census_count_from(const ost_census *census, double value);

// Which voxels to keep.
typedef struct ost_choice {
    double least; // smaller magnitudes are background
    int label_count;
    ost_label labels[OST_MAX_LABELS]; // if there are none, every value is kept
    int capacity;                     // voxels past this many are only counted
} ost_choice;

typedef struct ost_sample {
    uint32_t voxel; // in the file's order
    float value;
} ost_sample;

typedef struct ost_scan {
    ost_census census;
    int64_t chosen_count;
    int sample_count;    // chosen_count, unless that is over the capacity
    ost_sample *samples; // [sample_count]
} ost_scan;

static inline bool ost_same_label(ost_label a, ost_label b) {
    return a.value == b.value && a.layer == b.layer;
}

// Whether the values can be neither labels nor probabilities on any scale. A scan stops once this holds.
static inline bool ost_census_is_hopeless(const ost_census *census) {
    return census->has_many_values &&
           (census->lowest < OST_LOWEST_IN_MASK || census->highest > OST_HIGHEST_IN_MASK);
}

// `arena` owns the samples.
ost_status ost_mask_scan(ost_run *run, ost_arena *arena, const ost_volume *volume, const ost_choice *choice,
                         ost_scan *scan);

#endif
