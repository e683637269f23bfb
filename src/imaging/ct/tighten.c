// A coarse mask gives the course of the vessels, which is the hard part; the image gives their wall.
#include "base/groups.h"
#include "base/sort.h"
#include "imaging/ct/flaws.h"
#include "imaging/ct/paint.h"
#include "imaging/ct/pools.h"

#define LARGE_RADIUS_MM 2.5   // of a coronary artery
#define LEAST_INSIDE 0.9      // of the tree that the image must cover
enum { MOST_POINTS = 30000 }; // ten times a heart's

static ost_ct_branch branch_of(ost_arena *arena, const ost_tree *tree, int first, int last, double spacing) {
    ost_vec3 *points = OST_NEW(arena, ost_vec3, last - first + 2);
    if (!points) {
        return (ost_ct_branch){0};
    }
    for (int p = first; p <= last; p++) {
        points[p - first + 1] = tree->points[p].position;
    }
    points[0] = tree->points[tree->points[first].parent < 0 ? first : tree->points[first].parent].position;
    ost_ct_branch branch = ost_ct_branch_along(arena, points, last - first + 2, spacing);
    for (int s = 0, p = first; s < branch.count; s++) {
        ost_ct_station *station = &branch.stations[s];
        while (p < last &&
               v3_dot(v3_sub(station->centre, tree->points[p].position), tree->points[p].tangent) > 0) {
            p++;
        }
        station->radius = ost_point_diameter(&tree->points[p]) / 2;
    }
    return branch;
}

// A vessel that carries straight on from another, as the LAD from the left main, is one branch with it.
static ost_status vessels_of(ost_arena *arena, const ost_tree *tree, double scale, ost_ct_vessels *vessels,
                             ost_error *error) {
    int *branch_at = OST_NEW(arena, int, tree->point_count);
    OST_CHECK_MEMORY(arena, error);
    *vessels = (ost_ct_vessels){0};
    for (int first = 0, last = 0; last < tree->point_count && !arena->failed; last++) {
        branch_at[last] = vessels->count;
        if (last + 1 == tree->point_count || tree->points[last + 1].parent != last) {
            ost_ct_branch branch = branch_of(arena, tree, first, last, OST_CT_STATION_MM * scale);
            int parent = tree->points[first].parent;
            if (parent >= 0) {
                branch.parent = branch_at[parent];
                branch.joint =
                    ost_ct_branch_nearest(&vessels->branches[branch.parent], tree->points[parent].position);
            }
            OST_APPEND(arena, vessels->branches, vessels->count, branch);
            first = last + 1;
        }
    }
    OST_CHECK_MEMORY(arena, error);
    return OST_OK;
}

// The blood's level and the vessels' scale, from the widest points.
static ost_status size_up(const ost_run *run, const ost_tree *tree, ost_ct_scan *scan) {
    OST_SCRATCH(scratch);
    double *values = OST_NEW(scratch, double, tree->point_count),
           *beside = OST_NEW(scratch, double, 4 * tree->point_count);
    OST_CHECK_MEMORY(scratch, run->error);
    if (tree->point_count > MOST_POINTS) {
        return ost_fail(
            run->error, OST_BAD_INPUT,
            "the vessels have %d points, and at most %d can be fitted to it; keep only the coronary arteries",
            tree->point_count, MOST_POINTS);
    }
    int inside = 0, count = 0;
    for (int p = 0; p < tree->point_count; p++) {
        values[p] = ost_point_diameter(&tree->points[p]) / 2;
        inside += ost_ct_scan_margin(scan, tree->points[p].position) > -1;
    }
    if (inside < LEAST_INSIDE * tree->point_count) {
        return ost_fail(run->error, OST_BAD_INPUT,
                        "only %d%% of the vessels lie inside it; give --ct the scan that the mask was drawn "
                        "on, in the same frame and unit",
                        100 * inside / tree->point_count);
    }
    double wide = ost_quantile(values, tree->point_count, 0.75);
    scan->scale = ost_max(wide / LARGE_RADIUS_MM, 1);
    for (const ost_point *point = tree->points; point < tree->points + tree->point_count; point++) {
        if (ost_point_diameter(point) / 2 >= wide) {
            for (int side = 0; side < 4; side++) {
                ost_vec3 out = ost_ct_around(point->tangent, side / 4.0);
                beside[4 * count + side] =
                    ost_ct_scan_at(scan, v3_step(point->position, out, ost_point_diameter(point) / 2 + 2));
            }
            values[count++] = ost_ct_scan_at(scan, point->position);
        }
    }
    scan->blood = ost_quantile(values, count, 0.5);
    double around = ost_quantile(beside, 4 * count, 0.5);
    if (scan->blood < ost_max(scan->is_hounsfield ? OST_CT_LEAST_BLOOD_HU : 1, 1.3 * around + scan->noise)) {
        return ost_fail(run->error, OST_BAD_INPUT,
                        "it has %.0f inside the mask and %.0f around it, so it is a scan without contrast, "
                        "or not the one that the mask was drawn on",
                        scan->blood, around);
    }
    return OST_OK;
}

// The image's voxels in those parts of the mask that no vessel of the tree passes through. They mark an
// occlusion.
static ost_status find_loose(ost_arena *arena, const ost_ct_scan *scan, const ost_tree *tree,
                             const ost_mask *mask, ost_voxel **voxels, int *count, ost_error *error) {
    ost_solid solid;
    OST_TRY(ost_solid_from_mask(arena, mask, OST_HALF_SHARE, &solid, error));
    const int *size = solid.lattice.size, fed = solid.span_count;
    int *part = ost_groups_new(arena, solid.span_count + 1);
    OST_CHECK_MEMORY(arena, error);
    for (int s = 0; s < solid.span_count; s++) {
        const ost_span *span = &solid.spans[s];
        const int rows[] = {span->row + 1, span->row + size[1] - 1, span->row + size[1],
                            span->row + size[1] + 1};
        for (int r = 0; r < OST_COUNT_OF(rows); r++) {
            for (int t = solid.row_start[rows[r]]; t < solid.row_start[rows[r] + 1]; t++) {
                if (solid.spans[t].first <= span->end && span->first <= solid.spans[t].end) {
                    ost_groups_join(part, s, t);
                }
            }
        }
    }
    for (int p = 0; p < tree->point_count; p++) {
        ost_vec3 at = v3_add(ost_lattice_locate(&solid.lattice, tree->points[p].position), v3(0.5, 0.5, 0.5));
        int row = (int)ost_clamp(at.y, 0, size[1] - 1) + size[1] * (int)ost_clamp(at.z, 0, size[2] - 1);
        for (int s = solid.row_start[row]; s < solid.row_start[row + 1]; s++) {
            if (solid.spans[s].first <= at.x && at.x < solid.spans[s].end) {
                ost_groups_join(part, s, fed);
            }
        }
    }
    double finest = INFINITY, coarsest = 0;
    for (int a = 0; a < 3; a++) {
        finest = ost_min(finest, v3_length(scan->image->to_patient.step[a]));
        coarsest = ost_max(coarsest, v3_length(solid.lattice.to_patient.step[a]));
    }
    const int parts =
        (int)ost_min(ceil(coarsest / finest), 8); // of a voxel's side, so that no voxel is skipped
    for (int s = 0; s < solid.span_count; s++) {
        const ost_span *span = &solid.spans[s];
        int pieces = ost_group_of(part, s) == ost_group_of(part, fed)
                         ? 0
                         : (span->end - span->first) * parts * parts * parts;
        for (int n = 0, j = span->row % size[1], k = span->row / size[1]; n < pieces; n++) {
            int across = n % parts, up = n / parts % parts, along = n / (parts * parts);
            ost_vec3 place =
                ost_affine_apply(&solid.lattice.to_patient, span->first - 0.5 + (along + 0.5) / parts,
                                 j - 0.5 + (across + 0.5) / parts, k - 0.5 + (up + 0.5) / parts);
            ost_vec3 at = v3_add(ost_ct_scan_index(scan, place), v3(0.5, 0.5, 0.5));
            if (ost_ct_scan_margin(scan, place) > 1e-3) {
                ost_voxel voxel = {{(int16_t)at.x, (int16_t)at.y, (int16_t)at.z}, OST_FULL_SHARE};
                OST_APPEND(arena, *voxels, *count, voxel);
            }
        }
    }
    OST_CHECK_MEMORY(arena, error);
    return OST_OK;
}

ost_status ost_ct_lumen_tighten(ost_run *run, const ost_image *image, const ost_anatomy *coarse,
                                const ost_mask *mask, ost_ct_lumen *lumen) {
    OST_SCRATCH(scratch);
    *lumen = (ost_ct_lumen){0};
    ost_ct_scan *scan = &lumen->scan;
    ost_ct_gauge gauge = {.run = run, .scan = scan, .discs = ost_ct_discs_make(scratch)};
    ost_ct_vessels vessels;
    ost_ct_pools pools;
    OST_TRY(ost_ct_scan_make(image, scan, run->error));
    OST_TRY(size_up(run, &coarse->tree, scan));
    OST_TRY(ost_ct_steps_find(scan, &gauge.steps, run->error));
    OST_TRY(ost_ct_pools_find(run, scratch, scan, &pools));
    ost_ct_pools_learn_ringing(scan, &pools);
    OST_TRY(vessels_of(scratch, &coarse->tree, scan->scale, &vessels, run->error));
    OST_TRY(ost_ct_sections_read(&gauge, &vessels, OST_CT_FIT_MEASURE, 2));
    OST_TRY(ost_ct_sections_calibrate(&gauge, &vessels));
    OST_TRY(ost_ct_sections_measure(&gauge, &vessels));
    ost_ct_vessels_list_ostia(&vessels, &lumen->ostia);
    ost_ct_flaws_find(run->arena, &gauge, &vessels, false, lumen);
    ost_voxel *loose = NULL;
    int loose_count = 0;
    if (mask) {
        OST_TRY(find_loose(scratch, scan, &coarse->tree, mask, &loose, &loose_count, run->error));
    }
    return ost_ct_vessels_paint(run->arena, scan, &vessels, loose, loose_count, &lumen->mask, run->error);
}
