// Every voxel ends a path, and most paths run beside a better one. The most rewarding is taken first and
// claims its surroundings; another is a branch if it earns enough outside all that is claimed.
#include "base/sort.h"
#include "imaging/ct/paths.h"

#define LEAST_GAIN_MM 6.0F
#define CLAIM_MM 1.1 // beyond the wall
enum { MOST_BRANCHES = 300, RAYS = 8 };

typedef struct claim {
    int branch;  // plus 1; 0 for none
    float depth; // inside that branch's wall, in mm
} claim;

typedef struct harvest {
    ost_arena *arena;
    ost_ct_paths *paths;
    ost_ct_vessels *vessels;
    claim *claims;    // [visits]
    ost_vec3 *points; // room for the longest path
    double radius;    // of the station that is claiming
} harvest;

static void claim_visit(void *user, int visit, double distance) {
    harvest *work = user;
    claim *old = &work->claims[visit], new = {work->vessels->count, (float)(work->radius - distance)};
    if (!old->branch || (new.depth > old->depth && old->depth < 0) ||
        (old->branch == new.branch &&new.depth > old->depth)) {
        *old = new;
    }
}

// Where the image has fallen half-way to its surroundings, in the median direction.
static double rough_radius(const ost_ct_ridges *ridges, const ost_ct_station *station) {
    enum { STEPS = 12 };
    double radii[RAYS], step = 0.7 * ridges->spacing,
                        peak = ost_ct_ridges_brightness(ridges, station->centre);
    for (int r = 0; r < RAYS; r++) {
        ost_vec3 out = ost_ct_around(station->tangent, (double)r / RAYS);
        double values[STEPS + 1] = {peak}, lowest = peak;
        int last = 0;
        while (last < STEPS &&
               !(values[last] < 0.6 * peak && last > 0 && values[last] > values[last - 1] - 0.03)) {
            last++;
            values[last] = ost_ct_ridges_brightness(ridges, v3_step(station->centre, out, last * step));
            lowest = ost_min(lowest, values[last]);
        }
        double half = (peak + ost_min(ost_max(lowest, 0), 0.3 * peak)) / 2;
        int s = 1;
        while (s < last && values[s] > half) {
            s++;
        }
        radii[r] =
            step * (s - ost_clamp((half - values[s]) / ost_max(values[s - 1] - values[s], 1e-6), 0, 1));
    }
    return ost_max(ost_quantile(radii, RAYS, 0.4), ridges->spacing);
}

static void even_out(ost_vec3 *points, int count) {
    for (int pass = 0; pass < 4; pass++) {
        ost_vec3 before = points[0];
        for (int p = 1; p < count - 1; p++) {
            ost_vec3 here = points[p];
            points[p] = v3_lerp(here, v3_lerp(before, points[p + 1], 0.5), 0.5);
            before = here;
        }
    }
}

// The path to `end` from where it leaves the wall of `parent`, or from its first ridge. Returns its length.
static int gather(harvest *work, int end, int parent) {
    const ost_ct_visit *visits = work->paths->visits;
    int count = 0, on_ridge = 0;
    for (int v = end; v >= 0; v = visits[v].previous) {
        work->points[count++] = ost_ct_ridges_place(work->paths->ridges, visits[v].voxel);
        on_ridge = visits[v].ridge.evidence > 1.2F ? count : on_ridge;
        if (work->claims[v].branch && (work->claims[v].branch != parent + 1 || work->claims[v].depth > 0.3)) {
            break;
        }
    }
    if (parent >= 0) {
        const ost_ct_branch *from = &work->vessels->branches[parent];
        ost_vec3 last = work->points[count - 1];
        ost_vec3 inward = v3_unit(v3_sub(last, work->points[ost_max_int(count - 7, 0)]));
        double gap = v3_distance(last, from->stations[ost_ct_branch_nearest(from, last)].centre);
        work->points[count++] =
            from->stations[ost_ct_branch_nearest(from, v3_step(last, inward, gap))].centre;
    }
    count = parent < 0 ? on_ridge : count;
    for (int p = 0; p < count / 2; p++) {
        ost_vec3 swapped = work->points[p];
        work->points[p] = work->points[count - 1 - p];
        work->points[count - 1 - p] = swapped;
    }
    return count;
}

static void try_branch(harvest *work, int end) {
    const ost_ct_visit *visits = work->paths->visits;
    const ost_ct_ridges *ridges = work->paths->ridges;
    int start = end;
    while (!work->claims[start].branch && visits[start].previous >= 0) {
        start = visits[start].previous;
    }
    int parent = work->claims[start].branch - 1;
    int count = visits[end].reward - visits[start].reward < LEAST_GAIN_MM ? 0 : gather(work, end, parent);
    if (count < 2) {
        return;
    }
    even_out(work->points, count);
    ost_ct_branch branch =
        ost_ct_branch_along(work->arena, work->points, count, OST_CT_STATION_MM * ridges->scan->scale);
    branch.parent = parent;
    branch.joint = parent < 0 ? -1 : ost_ct_branch_nearest(&work->vessels->branches[parent], work->points[0]);
    OST_APPEND(work->arena, work->vessels->branches, work->vessels->count, branch);
    for (int s = 0; s < branch.count; s++) {
        ost_ct_station *station = &branch.stations[s];
        work->radius = station->radius = s % 2 ? station[-1].radius : rough_radius(ridges, station);
        if (s % 2 == 0) {
            ost_ct_paths_around(work->paths, station->centre, work->radius + CLAIM_MM * ridges->scan->scale,
                                claim_visit, work);
        }
    }
}

ost_status ost_ct_paths_branches(ost_arena *arena, ost_ct_paths *paths, ost_ct_vessels *vessels,
                                 ost_error *error) {
    OST_SCRATCH(scratch);
    const ost_ct_visit *visits = paths->visits;
    harvest work = {arena,
                    paths,
                    vessels,
                    OST_NEW(scratch, claim, paths->count),
                    OST_NEW(scratch, ost_vec3, paths->settled_count + 1),
                    0};
    int *best_end = OST_NEW(scratch, int, paths->count), *ends = NULL, end_count = 0, key_count = 0;
    uint32_t *keys = NULL;
    OST_CHECK_MEMORY(scratch, error);
    for (int v = 0; v < paths->count; v++) {
        best_end[v] = v;
    }
    for (int s = paths->settled_count - 1; s >= 0; s--) {
        int v = paths->settled[s], before = visits[v].previous;
        if (before >= 0 && visits[best_end[v]].reward > visits[best_end[before]].reward) {
            best_end[before] = best_end[v];
        }
    }
    for (int s = 0; s < paths->settled_count; s++) {
        int v = paths->settled[s], before = visits[v].previous;
        float gain = visits[best_end[v]].reward - visits[v].reward;
        if (gain >= LEAST_GAIN_MM && (before < 0 || best_end[before] != best_end[v])) {
            OST_APPEND(scratch, ends, end_count, best_end[v]);
            OST_APPEND(scratch, keys, key_count, UINT32_MAX - (uint32_t)(100 * gain));
        }
    }
    const int *order = ost_order_by_key(scratch, keys, key_count);
    OST_CHECK_MEMORY(scratch, error);
    *vessels = (ost_ct_vessels){0};
    for (int e = 0; e < end_count && vessels->count < MOST_BRANCHES && !arena->failed; e++) {
        try_branch(&work, ends[order[e]]);
    }
    OST_CHECK_MEMORY(arena, error);
    return OST_OK;
}
