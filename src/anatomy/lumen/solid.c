#include "anatomy/lumen/solid.h"

#include "base/sort.h"

#include <limits.h>

#define MAX_ROWS 16e6

static ost_status check_size(double across, double rows, ost_error *error) {
    if (!(across <= OST_MAX_MASK_SIDE + 2 * OST_LATTICE_MARGIN && rows <= MAX_ROWS)) {
        return ost_fail(error, OST_BAD_INPUT,
                        "its parts are spread over too large a space for their size; remove stray pieces, "
                        "or check --units");
    }
    return OST_OK;
}

ost_vec3 ost_lattice_locate(const ost_lattice *lattice, ost_vec3 position) {
    ost_affine to_index = ost_affine_inverse(&lattice->to_patient);
    return ost_affine_apply(&to_index, position.x, position.y, position.z);
}

ost_status ost_lattice_cover(ost_vec3 low, ost_vec3 high, double spacing, ost_lattice *lattice,
                             ost_error *error) {
    ost_vec3 size;
    *lattice = (ost_lattice){0};
    for (int a = 0; a < 3; a++) {
        size.axis[a] = ceil((high.axis[a] - low.axis[a]) / spacing) + 2 * OST_LATTICE_MARGIN + 2;
        // The odd offset keeps voxel centres off the round coordinates of drawn shapes.
        lattice->to_patient.origin.axis[a] = low.axis[a] - (OST_LATTICE_MARGIN + 0.3183 + 0.1 * a) * spacing;
        lattice->to_patient.step[a].axis[a] = spacing;
    }
    OST_TRY(check_size(ost_max(size.x, ost_max(size.y, size.z)), size.y * size.z, error));
    for (int a = 0; a < 3; a++) {
        lattice->size[a] = (int)size.axis[a];
    }
    return OST_OK;
}

// Merges sorted spans that touch, numbers the voxels and indexes the rows.
static ost_status index_spans(ost_arena *arena, ost_solid *solid, ost_error *error) {
    int rows = solid->lattice.size[1] * solid->lattice.size[2], kept = 0;
    solid->row_start = OST_NEW(arena, int, rows + 1);
    OST_CHECK_MEMORY(arena, error);
    ost_span *spans = solid->spans;
    for (int s = 0; s < solid->span_count; s++) {
        if (kept > 0 && spans[kept - 1].row == spans[s].row && spans[kept - 1].end >= spans[s].first) {
            spans[kept - 1].end = ost_max_int(spans[kept - 1].end, spans[s].end);
        } else {
            spans[kept++] = spans[s];
        }
    }
    solid->span_count = kept;
    solid->voxel_count = 0;
    for (int s = 0; s < kept; s++) {
        spans[s].voxel = solid->voxel_count;
        solid->voxel_count += spans[s].end - spans[s].first;
        solid->row_start[spans[s].row + 1]++;
        if (solid->voxel_count > OST_MAX_MASK_VOXELS) {
            return ost_fail(error, OST_BAD_INPUT,
                            "it fills more than %d million voxels, which no vessel tree does",
                            OST_MAX_MASK_VOXELS / 1000000);
        }
    }
    for (int row = 0; row < rows; row++) {
        solid->row_start[row + 1] += solid->row_start[row];
    }
    return OST_OK;
}

ost_status ost_solid_from_spans(ost_arena *arena, const ost_lattice *lattice, const ost_span *spans,
                                int count, ost_solid *solid, ost_error *error) {
    OST_SCRATCH(scratch);
    *solid = (ost_solid){.lattice = *lattice, .span_count = count, .spans = OST_NEW(arena, ost_span, count)};
    uint32_t *keys = OST_NEW(scratch, uint32_t, count);
    OST_CHECK_MEMORY(scratch, error);
    for (int s = 0; s < count; s++) {
        keys[s] = (uint32_t)spans[s].first;
    }
    const int *along = ost_order_by_key(scratch, keys, count);
    OST_CHECK_MEMORY(scratch, error);
    for (int s = 0; s < count; s++) {
        keys[s] = (uint32_t)spans[along[s]].row;
    }
    const int *by_row = ost_order_by_key(scratch, keys, count);
    OST_CHECK_MEMORY(scratch, error);
    OST_CHECK_MEMORY(arena, error);
    for (int s = 0; s < count; s++) {
        solid->spans[s] = spans[along[by_row[s]]];
    }
    return index_spans(arena, solid, error);
}

// Adds a voxel that comes after all those in `solid`.
static void append_voxel(ost_arena *arena, ost_solid *solid, int i, int row) {
    ost_span *last = solid->span_count ? &solid->spans[solid->span_count - 1] : NULL;
    if (last && last->row == row && last->end == i) {
        last->end++;
    } else {
        OST_APPEND(arena, solid->spans, solid->span_count, (ost_span){row, i, i + 1, 0});
    }
}

ost_status ost_solid_from_mask(ost_arena *arena, const ost_mask *mask, int least_share, ost_solid *solid,
                               ost_error *error) {
    int low[3] = {INT_MAX, INT_MAX, INT_MAX}, high[3] = {0};
    for (int v = 0; v < mask->voxel_count; v++) {
        for (int a = 0; a < 3; a++) {
            low[a] = ost_min_int(low[a], mask->voxels[v].index[a] - OST_LATTICE_MARGIN);
            high[a] = ost_max_int(high[a], mask->voxels[v].index[a] + OST_LATTICE_MARGIN);
        }
    }
    *solid = (ost_solid){
        .lattice = {{high[0] - low[0] + 1, high[1] - low[1] + 1, high[2] - low[2] + 1}, mask->to_patient}};
    solid->lattice.to_patient.origin = ost_affine_apply(&mask->to_patient, low[0], low[1], low[2]);
    const int *size = solid->lattice.size;
    OST_TRY(check_size(size[0], (double)size[1] * size[2], error));
    for (const ost_voxel *voxel = mask->voxels; voxel < mask->voxels + mask->voxel_count; voxel++) {
        if (voxel->share >= least_share) {
            append_voxel(arena, solid, voxel->index[0] - low[0],
                         voxel->index[1] - low[1] + (voxel->index[2] - low[2]) * size[1]);
        }
    }
    return index_spans(arena, solid, error);
}

ost_status ost_solid_remove(ost_arena *arena, ost_solid *solid, const bool *remove, ost_error *error) {
    ost_solid rest = {.lattice = solid->lattice};
    for (int s = 0; s < solid->span_count; s++) {
        const ost_span *span = &solid->spans[s];
        for (int i = span->first; i < span->end; i++) {
            if (!remove[span->voxel + i - span->first]) {
                append_voxel(arena, &rest, i, span->row);
            }
        }
    }
    *solid = rest;
    return index_spans(arena, solid, error);
}

ost_vec3 ost_solid_voxel_position(const ost_solid *solid, int voxel) {
    const ost_span *span = solid->spans;
    for (int count = solid->span_count; count > 1; count -= count / 2) {
        span += span[count / 2].voxel <= voxel ? count / 2 : 0;
    }
    return ost_solid_position(solid, span->first + voxel - span->voxel, span->row);
}

void ost_solid_measure(const ost_solid *solid, double *extent, double *mean_diameter) {
    const ost_lattice *lattice = &solid->lattice;
    ost_vec3 size = v3(lattice->size[0], lattice->size[1], lattice->size[2]);
    size = v3_step(size, v3(1, 1, 1), -2 * OST_LATTICE_MARGIN);
    *extent = v3_distance(ost_affine_apply(&lattice->to_patient, size.x, size.y, size.z),
                          lattice->to_patient.origin);
    // A voxel's faces that border on nothing add up to 1.3 to 1.5 times a tube's area, whichever way it runs.
    ost_vec3 faces = v3(2.0 * solid->span_count, 2.0 * solid->voxel_count, 2.0 * solid->voxel_count);
    for (const ost_span *span = solid->spans; span < solid->spans + solid->span_count; span++) {
        for (int a = 1; a < 3; a++) {
            int row = span->row + (a == 1 ? 1 : lattice->size[1]);
            for (const ost_span *other = solid->spans + solid->row_start[row];
                 other < solid->spans + solid->row_start[row + 1]; other++) {
                faces.axis[a] -=
                    2 * ost_max_int(
                            ost_min_int(span->end, other->end) - ost_max_int(span->first, other->first), 0);
            }
        }
    }
    double area_by_volume = 1e-300;
    for (int a = 0; a < 3; a++) {
        area_by_volume += faces.axis[a] / v3_length(lattice->to_patient.step[a]) / 1.4;
    }
    *mean_diameter = 4 * solid->voxel_count / area_by_volume;
}

bool ost_solid_holds(const ost_solid *solid, ost_vec3 position) {
    ost_vec3 at = v3_add(ost_lattice_locate(&solid->lattice, position), v3(0.5, 0.5, 0.5));
    return at.y >= 0 && at.y < solid->lattice.size[1] && at.z >= 0 && at.z < solid->lattice.size[2] &&
           ost_solid_find(solid, (int)at.x, (int)at.y + (int)at.z * solid->lattice.size[1]) >= 0;
}
