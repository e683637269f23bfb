// A set of voxels, stored as spans along the first axis.
#ifndef OST_ANATOMY_SOLID_H
#define OST_ANATOMY_SOLID_H

#include "io/mask.h"
#include "io/mesh.h"

enum { OST_HALF_SHARE = OST_FULL_SHARE / 2 + 1 }; // from which a voxel is lumen
enum { OST_LATTICE_MARGIN = 4 }; // empty voxels on every side, so that neighbours need no bounds checks

typedef struct ost_lattice {
    int size[3];
    ost_affine to_patient;
} ost_lattice;

typedef struct ost_span {
    int row;        // j + k size[1]
    int first, end; // i from first to end - 1
    int voxel;      // the number of its first voxel; voxels are numbered in the spans' order
} ost_span;

typedef struct ost_solid {
    ost_lattice lattice;
    int span_count, voxel_count;
    ost_span *spans; // [span_count], by row and then along it; no two touch
    int *row_start;  // [size[1] size[2] + 1] into spans
} ost_solid;

// The geometric mean of the three spacings.
static inline double ost_lattice_spacing(const ost_lattice *lattice) {
    return cbrt(fabs(ost_affine_volume(&lattice->to_patient)));
}

// The same point in voxel indices.
ost_vec3 ost_lattice_locate(const ost_lattice *lattice, ost_vec3 position);

// Cubic voxels over a box, with the margin. Fails if the box is too large for the spacing.
ost_status ost_lattice_cover(ost_vec3 low, ost_vec3 high, double spacing, ost_lattice *lattice,
                             ost_error *error);

// The union of spans given in any order.
ost_status ost_solid_from_spans(ost_arena *arena, const ost_lattice *lattice, const ost_span *spans,
                                int count, ost_solid *solid, ost_error *error);

// The voxels with at least `least_share`. The lattice is cropped to the mask, whatever that share.
ost_status ost_solid_from_mask(ost_arena *arena, const ost_mask *mask, int least_share, ost_solid *solid,
                               ost_error *error);

// The voxels inside a closed, outward surface, and a thread of voxels where it is thinner than one.
// `overlap` is the share of them that lie inside it twice, as where two tubes pass through each other.
ost_status ost_solid_from_mesh(ost_arena *arena, const ost_mesh *mesh, double spacing, ost_solid *solid,
                               double *overlap, ost_error *error);

// Removes the voxels with remove[voxel] set, which renumbers the rest.
ost_status ost_solid_remove(ost_arena *arena, ost_solid *solid, const bool *remove, ost_error *error);

// Joins parts that touch only at an edge or corner, fills cavities and drops specks, and reports each.
ost_status ost_solid_repair(ost_run *run, ost_arena *arena, ost_solid *solid);

// The voxel's number, or -1.
static inline int ost_solid_find(const ost_solid *solid, int i, int row) {
    for (int s = solid->row_start[row]; s < solid->row_start[row + 1] && solid->spans[s].first <= i; s++) {
        if (i < solid->spans[s].end) {
            return solid->spans[s].voxel + i - solid->spans[s].first;
        }
    }
    return -1;
}

// Whether the voxel nearest to a position is in it.
bool ost_solid_holds(const ost_solid *solid, ost_vec3 position);

static inline ost_vec3 ost_solid_position(const ost_solid *solid, int i, int row) {
    int j = row % solid->lattice.size[1], k = row / solid->lattice.size[1];
    return ost_affine_apply(&solid->lattice.to_patient, i, j, k);
}

ost_vec3 ost_solid_voxel_position(const ost_solid *solid, int voxel);

// The diagonal of its bounding box, and 4 volume / area, which for a tube is its diameter.
void ost_solid_measure(const ost_solid *solid, double *extent, double *mean_diameter);

#endif
