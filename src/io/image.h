// A CT or other grey-valued volume, held whole.
#ifndef OST_IO_IMAGE_H
#define OST_IO_IMAGE_H

#include "io/mask.h"

#include <stddef.h>
#include <stdint.h>

enum { OST_MAX_IMAGE_VOXELS = 1100000000, OST_AIR_HU = -1000 }; // NaN is read as air

// The axes are reordered and flipped as a mask's are. A tilted gantry leaves them sheared.
typedef struct ost_image {
    int size[3];
    ost_affine to_patient; // from an index to the voxel's centre, in LPS mm
    bool has_orientation;
    int16_t *values;   // [size[2]][size[1]][size[0]], rescaled and rounded: Hounsfield units in a CT
    ost_layout stored; // how its file had it, and how it is written
} ost_image;

static inline size_t ost_image_voxel_count(const ost_image *image) {
    return (size_t)image->size[0] * (size_t)image->size[1] * (size_t)image->size[2];
}

// An empty mask on the image's grid. It is written with the axes, unit and frame of the image's file.
static inline ost_mask ost_mask_on(const ost_image *image) {
    return (ost_mask){.size = {image->size[0], image->size[1], image->size[2]},
                      .to_patient = image->to_patient,
                      .units = OST_UNITS_MM,
                      .has_orientation = image->has_orientation,
                      .stored = image->stored};
}

// Reads NIfTI, NRRD, MetaImage, a DICOM file or a folder of them. `arena` owns the values.
ost_status ost_image_read(ost_run *run, ost_arena *arena, const char *path, ost_image *image);

// Writes NIfTI-1, gzipped if `path` ends in .gz.
ost_status ost_image_write(const ost_image *image, const char *path, ost_error *error);

// Trilinear, at an index that need not be whole. Outside the image, the nearest voxel's value holds.
static inline float ost_image_at(const ost_image *image, float i, float j, float k) {
    const float index[] = {i, j, k};
    float part[3];
    ptrdiff_t stride = 1, step[3];
    const int16_t *v = image->values;
    for (int a = 0; a < 3; stride *= image->size[a++]) {
        float last = (float)(image->size[a] - 1), at = index[a] > 0 ? index[a] : 0;
        at = at < last ? at : last;
        int whole = (int)at;
        part[a] = at - (float)whole;
        step[a] = at < last ? stride : 0;
        v += whole * stride;
    }
    float rows[4];
    for (int r = 0; r < 4; r++) {
        const int16_t *row = v + (r & 1) * step[1] + (r >> 1) * step[2];
        rows[r] = (float)row[0] + part[0] * (float)(row[step[0]] - row[0]);
    }
    float near = rows[0] + part[1] * (rows[1] - rows[0]), far = rows[2] + part[1] * (rows[3] - rows[2]);
    return near + part[2] * (far - near);
}

#endif
