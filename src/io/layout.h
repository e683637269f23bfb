// How a file lays out a grid that is held with its axes nearest to +L, +P and +S.
#ifndef OST_IO_LAYOUT_H
#define OST_IO_LAYOUT_H

#include "base/vec3.h"

#include <ostium/options.h>

// All zeros mean that the file has the grid just as it is held.
typedef struct ost_layout {
    int shift[3]; // see ost_layout_source
    bool flipped[3];
    double mm;        // in the file's unit of length; 0 if lengths were not converted
    ost_units units;  // as the file states them, where `mm` is set
    bool is_mirrored; // the file's x and y were reversed, as --frame ras asks
} ost_layout;

// Which of the file's axes became `axis`.
static inline int ost_layout_source(const ost_layout *layout, int axis) {
    return (axis + layout->shift[axis]) % 3;
}

// Reorders and flips a file's axes, in place.
ost_layout ost_layout_adopt(int size[3], ost_affine *to_patient);

// Turns a grid back into the file's, in place.
void ost_layout_restore(const ost_layout *layout, int size[3], ost_affine *to_patient);

// Where the file's voxel (i, j, k) is held, in a dense array of `size`.
typedef struct ost_strides {
    ptrdiff_t first, step[3];
} ost_strides;

ost_strides ost_layout_strides(const ost_layout *layout, const int size[3]);

// Multiplies patient coordinates by `factors`, as from RAS to LPS.
void ost_grid_scale(ost_affine *map, ost_vec3 factors);

#endif
