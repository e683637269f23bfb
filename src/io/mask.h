// A segmentation, kept as the voxels that hold any lumen.
#ifndef OST_IO_MASK_H
#define OST_IO_MASK_H

#include "base/run.h"
#include "io/layout.h"

#include <stdint.h>

typedef struct ost_voxel {
    int16_t index[3];
    uint16_t share; // of lumen, from 1 to OST_FULL_SHARE; the wall lies at one half
} ost_voxel;

enum { OST_FULL_SHARE = 65535, OST_MAX_MASK_SIDE = 16384, OST_MAX_MASK_VOXELS = 24000000 };

// The axes are reordered and flipped to lie nearest to +L, +P and +S, so that the order in which a file
// stores its voxels cannot change a result.
typedef struct ost_mask {
    int size[3];
    ost_affine to_patient; // from an index to the voxel's centre in LPS, in the file's unit
    ost_units units;       // as the file states them, else OST_UNITS_AUTO
    bool has_orientation;  // false if the file does not say where left, front and up are
    bool is_binary;        // every share is full
    int voxel_count;
    ost_voxel *voxels; // [voxel_count], sorted by index[2], then index[1], then index[0]
    ost_layout stored; // how it is written; see ost_mask_on
} ost_mask;

// Reads NIfTI, NRRD, MetaImage or DICOM SEG, choosing labels by run->options.label. `arena` owns the voxels.
ost_status ost_mask_read(ost_run *run, ost_arena *arena, const char *path, ost_mask *mask);

// Writes NIfTI-1, gzipped if `path` ends in .gz: bytes of 0 and 1 if binary, otherwise float32 shares.
ost_status ost_mask_write(const ost_mask *mask, const char *path, ost_error *error);

#endif
