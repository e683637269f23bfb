// A pool is told by being even, not by a threshold, so one that touches another stays apart from it whatever
// the contrast. Pools are then parted at their necks, as the aorta is from the ventricle.
#include "imaging/ct/pools.h"

#include "base/groups.h"
#include "base/sort.h"
#include "imaging/ct/resample.h"

#include <stdlib.h>

#define CELL_MM 2.0
#define WIDEST_SCAN_MM 900.0
#define UNEVEN 0.2 // of a cell's level; a larger step to a neighbour is an edge
#define NECK 0.68  // of the lesser pool's depth; the aorta narrows less above its sinuses
#define LEAST_RADIUS_MM 8.0
enum { UNIT = 10, MOST_POOLS = 64 }; // depths are in tenths of a cell

typedef struct cells {
    ost_image image;
    int count, stride[3];
    int *depth; // [count] from the nearest cell that is in no pool
    int *pool;  // [count] a pool's number, or -1
} cells;

static int coordinate(const cells *grid, int cell, int axis) {
    return cell / grid->stride[axis] % grid->image.size[axis];
}

// The cell itself at the image's border, past which a pool is taken to go on.
static int beside(const cells *grid, int cell, int side) {
    int axis = side / 2, step = side % 2 ? 1 : -1, to = coordinate(grid, cell, axis) + step;
    return to < 0 || to >= grid->image.size[axis] ? cell : cell + step * grid->stride[axis];
}

static ost_vec3 place_of(const cells *grid, int cell) {
    return ost_affine_apply(&grid->image.to_patient, coordinate(grid, cell, 0), coordinate(grid, cell, 1),
                            coordinate(grid, cell, 2));
}

static void mark_even(const ost_ct_scan *scan, cells *grid) {
    const int16_t *value = grid->image.values;
    for (int cell = 0; cell < grid->count; cell++) {
        bool is_even = value[cell] >= OST_CT_LEAST_BLOOD_HU;
        for (int side = 0; side < 6 && is_even; side++) {
            is_even =
                abs(value[beside(grid, cell, side)] - value[cell]) < UNEVEN * value[cell] + 0.5 * scan->noise;
        }
        grid->depth[cell] = is_even ? 100 * UNIT : 0;
    }
}

// A chamfer distance, in one sweep each way.
static void measure_depth(cells *grid) {
    static const int lengths[] = {0, UNIT, 14, 17};
    const int *size = grid->image.size;
    for (int visit = 0; visit < 2 * grid->count; visit++) {
        int sign = visit < grid->count ? 1 : -1, cell = sign > 0 ? visit : 2 * grid->count - 1 - visit;
        if (grid->depth[cell] == 0) {
            continue;
        }
        int x = coordinate(grid, cell, 0), y = coordinate(grid, cell, 1), z = coordinate(grid, cell, 2);
        for (int n = 0; n < 13; n++) {
            int i = sign * (n % 3 - 1), j = sign * (n / 3 % 3 - 1), k = sign * (n / 9 - 1);
            if (x + i >= 0 && x + i < size[0] && y + j >= 0 && y + j < size[1] && z + k >= 0 &&
                z + k < size[2]) {
                int other = grid->depth[cell + i + j * grid->stride[1] + k * grid->stride[2]];
                grid->depth[cell] = ost_min_int(grid->depth[cell], other + lengths[abs(i) + abs(j) + abs(k)]);
            }
        }
    }
}

// The even cells stop about a cell and a half short of the wall, and a depth counts half a cell too many.
static double radius_of(int depth) {
    return CELL_MM * (depth + UNIT) / UNIT;
}

// A watershed from the deepest cells outward. Cells are numbered by rank, so a group's name is its deepest.
static ost_status part_at_necks(cells *grid, ost_ct_pools *pools, ost_error *error) {
    OST_SCRATCH(scratch);
    uint32_t *keys = OST_NEW(scratch, uint32_t, grid->count);
    int *rank = OST_NEW(scratch, int, grid->count), *group = ost_groups_new(scratch, grid->count);
    OST_CHECK_MEMORY(scratch, error);
    for (int cell = 0; cell < grid->count; cell++) {
        keys[cell] = 100 * UNIT - grid->depth[cell];
        rank[cell] = grid->count;
        grid->pool[cell] = -1;
    }
    const int *order = ost_order_by_key(scratch, keys, grid->count);
    OST_CHECK_MEMORY(scratch, error);
    int ranked = 0;
    for (; ranked < grid->count && grid->depth[order[ranked]] > 0; ranked++) {
        int cell = order[ranked], deepest = ranked;
        for (int side = 0; side < 6; side++) {
            deepest = ost_min_int(deepest, rank[beside(grid, cell, side)]);
        }
        rank[cell] = ranked;
        ost_groups_join(group, ranked, deepest);
        for (int side = 0; side < 6; side++) {
            int other = rank[beside(grid, cell, side)];
            if (other < ranked) {
                int lesser = ost_max_int(ost_group_of(group, other), ost_group_of(group, ranked));
                if (grid->depth[cell] + UNIT >= NECK * (grid->depth[order[lesser]] + UNIT)) {
                    ost_groups_join(group, ranked, other);
                }
            }
        }
    }
    for (int r = 0; r < ranked; r++) {
        int cell = order[r], deepest = order[ost_group_of(group, r)];
        if (cell == deepest && radius_of(grid->depth[cell]) >= LEAST_RADIUS_MM && pools->count < MOST_POOLS) {
            pools->at[pools->count].radius_mm = radius_of(grid->depth[cell]);
            grid->pool[cell] = pools->count++;
        }
        grid->pool[cell] = grid->pool[deepest];
    }
    return OST_OK;
}

typedef struct slice {
    int cells, depth;
} slice;

// The ascending aorta is round in axial slices, 24 to 45 mm wide, high in the heart, and ends within the
// scan. This only orders the search: what settles it is that arteries leave it.
static double aorta_likeness(const ost_ct_pool *pool, const slice *slices, int slice_count) {
    double round_mm = 0;
    int top = 0;
    for (int k = 0; k < slice_count; k++) {
        double inscribed = M_PI * ost_square((double)slices[k].depth / UNIT);
        round_mm += radius_of(slices[k].depth) > 10 && inscribed > 0.55 * slices[k].cells ? CELL_MM : 0;
        top = slices[k].cells ? k : top;
    }
    return ost_min(round_mm / 30, 1) + 2.0 * top / slice_count - 1.5 * (slices[0].cells > 0) -
           ost_max(fabs(pool->radius_mm - 17) - 5, 0) / 5 + ost_min(pool->level / 250, 1.5);
}

static int likelier_first(const void *a, const void *b) {
    double lead = ((const ost_ct_pool *)b)->likeness - ((const ost_ct_pool *)a)->likeness;
    return (lead > 0) - (lead < 0);
}

static ost_status describe(ost_arena *arena, const cells *grid, ost_ct_pools *pools, ost_error *error) {
    OST_SCRATCH(scratch);
    const int slice_count = grid->image.size[2];
    slice *slices = OST_NEW(scratch, slice, pools->count * slice_count);
    double depths[MOST_POOLS] = {0}, total = 0;
    OST_CHECK_MEMORY(scratch, error);
    for (int cell = 0; cell < grid->count; cell++) {
        int p = grid->pool[cell], depth = grid->depth[cell];
        if (p < 0) {
            continue;
        }
        ost_ct_pool *pool = &pools->at[p];
        slice *in = &slices[p * slice_count + coordinate(grid, cell, 2)];
        *in = (slice){in->cells + 1, ost_max_int(in->depth, depth)};
        pool->volume_ml += CELL_MM * CELL_MM * CELL_MM / 1000;
        pool->level += (double)depth * grid->image.values[cell];
        depths[p] += depth;
        total += depth;
        pools->centre = v3_lerp(pools->centre, place_of(grid, cell), depth / total);
        if (depth == UNIT) {
            OST_APPEND(arena, pool->rim, pool->rim_count, place_of(grid, cell));
        }
    }
    for (int p = 0; p < pools->count; p++) {
        pools->at[p].level /= depths[p];
        pools->at[p].likeness = aorta_likeness(&pools->at[p], slices + p * slice_count, slice_count);
    }
    qsort(pools->at, pools->count, sizeof *pools->at, likelier_first);
    OST_CHECK_MEMORY(arena, error);
    return OST_OK;
}

ost_status ost_ct_pools_find(const ost_run *run, ost_arena *arena, const ost_ct_scan *scan,
                             ost_ct_pools *pools) {
    OST_SCRATCH(scratch);
    const int *size = scan->image->size;
    ost_ct_resampling how = {
        ost_affine_apply(&scan->image->to_patient, size[0] / 2.0, size[1] / 2.0, size[2] / 2.0),
        WIDEST_SCAN_MM / 2, CELL_MM, INT16_MIN, INT16_MAX};
    cells grid;
    OST_TRY(ost_ct_scan_resample(run, scratch, scan, &how, &grid.image));
    grid.count = (int)ost_image_voxel_count(&grid.image);
    grid.stride[0] = 1;
    grid.stride[1] = grid.image.size[0];
    grid.stride[2] = grid.image.size[0] * grid.image.size[1];
    grid.depth = OST_NEW(scratch, int, grid.count);
    grid.pool = OST_NEW(scratch, int, grid.count);
    *pools = (ost_ct_pools){.at = OST_NEW(arena, ost_ct_pool, MOST_POOLS)};
    OST_CHECK_MEMORY(scratch, run->error);
    OST_CHECK_MEMORY(arena, run->error);
    mark_even(scan, &grid);
    measure_depth(&grid);
    OST_TRY(part_at_necks(&grid, pools, run->error));
    return describe(arena, &grid, pools, run->error);
}
