// The volumes among a study's files: one for each series, and for each cardiac phase within it.
#ifndef OST_IO_DICOM_SERIES_H
#define OST_IO_DICOM_SERIES_H

#include "io/dicom/stack.h"
#include "io/image.h"

typedef struct ost_dicom_series {
    char name[32]; // for --series: "5", "5:75%" or "5:2"
    int number;
    double phase_pct; // of the R-R interval, or NaN
    int slice_count;
    ost_slice *slices; // [slice_count], sorted; they match, and there are at least two
} ost_dicom_series;

typedef struct ost_contents {
    int series_count;
    ost_dicom_series *series; // [series_count], by number and phase
    int lone_count, unplaced_count, segmentation_count, angiogram_count; // of what makes no volume
} ost_contents;

ost_status ost_dicom_contents(ost_arena *arena, const ost_dicom *files, int count, const char *name,
                              ost_contents *contents, ost_error *error);

// Reads the volume that run->options.series names, or the only one.
ost_status ost_dicom_image_read(ost_run *run, ost_arena *arena, const char *path, ost_image *image);

#endif
