// The aorta is the pool that coronary arteries leave: long, arterial tubes that point at it and end in it.
// An artery that only passes a pool does neither, and has darker tissue between itself and the pool.
#include "imaging/ct/follow.h"

#define RING_MM 4.0      // clear of a usual ostium's wall
#define FIRST_MM 30.0    // of a root, by which it is judged
#define FURTHEST_MM 60.0 // between the two ostia, which are about 30 mm apart
#define WIDEST_MM 4.0    // radius
#define LEAST_DROP_MM 20.0
#define NEAREST_MM 12.0

// Half of a ring round the axis lies in blood where the axis meets the aorta's wall, at whatever angle.
static double ring_share(const ost_ct_ridges *ridges, ost_vec3 centre, ost_vec3 axis, double radius) {
    enum { PLACES = 16 };
    double share = 0;
    for (int p = 0; p < PLACES; p++) {
        ost_vec3 place = v3_step(centre, ost_ct_around(axis, (double)p / PLACES), radius);
        share += ost_clamp(5 * (ost_ct_ridges_brightness(ridges, place) - 0.45), 0, 1) / PLACES;
    }
    return share;
}

bool ost_ct_root_reach_aorta(ost_arena *arena, const ost_ct_ridges *ridges, const ost_vec3 *ostium,
                             ost_ct_branch *root) {
    enum { AHEAD = 8, KEPT = 4 };
    const double step = 0.25 * ridges->scan->scale, furthest = 8 * ridges->scan->scale;
    if (root->count < 2 * AHEAD) {
        return false;
    }
    ost_ct_station from = root->stations[KEPT];
    ost_vec3 back = v3_unit(v3_sub(root->stations[1].centre, root->stations[AHEAD].centre));
    double length = 0,
           ring = ost_max(RING_MM * ridges->scan->scale, 1.7 * ost_ct_branch_calibre(root, 0, 3 * AHEAD));
    while (length < furthest && ring_share(ridges, v3_step(from.centre, back, length), back, ring) < 0.42) {
        length += step;
    }
    bool has_wall =
        length < furthest && ring_share(ridges, v3_step(from.centre, back, length + 4), back, ring) > 0.55;
    if (!has_wall && !ostium) {
        return false;
    }
    length = has_wall ? length : ost_clamp(v3_dot(v3_sub(*ostium, from.centre), back), 0, furthest);
    int added = (int)lround(length / (2 * step)), count = root->count - KEPT + added;
    ost_ct_station *stations = OST_NEW(arena, ost_ct_station, count);
    for (int s = 0; stations && s < count; s++) {
        stations[s] = s < added ? from : root->stations[s - added + KEPT];
        stations[s].centre = v3_step(stations[s].centre, back, s < added ? length * (added - s) / added : 0);
    }
    if (stations) {
        root->stations = stations;
        root->count = count;
        ost_ct_branch_aim(root);
    }
    return has_wall;
}

typedef struct root {
    ost_vec3 ostium;
    double tree_mm; // the length of all its branches
    double drop;    // how far below the ostium they reach
    double radius;  // the upper quartile of its first stretch
    double link;    // the least brightness between it and the pool, from 0 to 1
    double merit;
} root;

static double link_brightness(const ost_ct_ridges *ridges, const ost_ct_branch *branch) {
    double least = 1;
    for (int s = -4; s < 8 && s < branch->count; s++) {
        const ost_ct_station *at = &branch->stations[ost_max_int(s, 0)];
        ost_vec3 place = v3_step(at->centre, at->tangent, ost_min_int(s, 0) * OST_CT_STATION_MM);
        double best = ost_ct_ridges_brightness(ridges, place);
        for (int side = 0; side < 6; side++) { // the line is only a guess so near the wall
            best = ost_max(best, ost_ct_ridges_brightness(
                                     ridges, v3_step(place, ost_ct_around(at->tangent, side / 6.0), 0.9)));
        }
        least = ost_min(least, best);
    }
    return ost_max(least, 0);
}

// For an artery that leaves at a slant: the least brightness on the shortest way to the pool.
static double side_brightness(const ost_ct_ridges *ridges, const ost_ct_pool *pool, ost_vec3 start) {
    enum { STEPS = 16 };
    ost_vec3 nearest = pool->rim[0];
    for (int r = 1; r < pool->rim_count; r++) {
        nearest = v3_distance(pool->rim[r], start) < v3_distance(nearest, start) ? pool->rim[r] : nearest;
    }
    double least = 1;
    for (int s = 0; s < STEPS; s++) {
        least = ost_min(least, ost_ct_ridges_brightness(ridges, v3_lerp(start, nearest, (double)s / STEPS)));
    }
    return least > 0.7 ? least : 0;
}

static ost_status judge(const ost_ct_gauge *gauge, const ost_ct_ridges *ridges, const ost_ct_pool *pool,
                        ost_ct_branch branch, root *judged) {
    OST_SCRATCH(scratch);
    bool faces_pool = ost_ct_root_reach_aorta(scratch, ridges, NULL, &branch);
    OST_CHECK_MEMORY(scratch, gauge->run->error);
    judged->ostium = branch.stations->centre;
    judged->link =
        faces_pool ? link_brightness(ridges, &branch) : side_brightness(ridges, pool, judged->ostium);
    int whole = branch.count = ost_min_int(branch.count, (int)(FIRST_MM / OST_CT_STATION_MM));
    ost_ct_vessels alone = {1, &branch};
    OST_TRY(ost_ct_sections_read(gauge, &alone, OST_CT_FIT_SURVEY, 3));
    ost_ct_vessels_prune(gauge->scan, &alone, NULL);
    if (alone.count && branch.count > 0.7 * whole && ost_ct_branch_calibre(&branch, 0, whole) < WIDEST_MM) {
        judged->radius = ost_ct_branch_calibre(&branch, 0, branch.count);
        judged->merit = sqrt(judged->tree_mm) * ost_min(judged->radius, 1.8) * (0.3 + judged->link) *
                        (faces_pool ? 1 : 0.4);
    }
    return OST_OK;
}

static bool is_artery(const root *tried, const ost_ct_origins *origins) {
    const ost_positions *ostia = &origins->ostia;
    bool fits = tried->merit > 0;
    for (int o = 0; o < ostia->count; o++) {
        double apart = v3_distance(tried->ostium, ost_ct_position(ostia, o));
        fits &= apart > (ostia->count < 2 ? NEAREST_MM : 0.4 * NEAREST_MM) && apart < FURTHEST_MM;
    }
    // A third is an LCx with an ostium of its own, and not a conus branch.
    return fits && (ostia->count < 2 ? tried->radius > 0.7 && (tried->link > 0.15 || tried->tree_mm > 80)
                                     : tried->radius > 1.25 && tried->link > 0.7 && tried->tree_mm > 60);
}

ost_status ost_ct_origins_find(const ost_ct_gauge *gauge, ost_ct_paths *paths, const ost_ct_pool *pool,
                               ost_ct_origins *origins) {
    OST_SCRATCH(scratch);
    ost_error *error = gauge->run->error;
    ost_ct_vessels vessels;
    OST_TRY(ost_ct_paths_search(paths, pool->rim, pool->rim_count, error));
    OST_TRY(ost_ct_paths_branches(scratch, paths, &vessels, error));
    root *roots = OST_NEW(scratch, root, vessels.count);
    OST_CHECK_MEMORY(scratch, error);
    for (int b = vessels.count - 1; b >= 0; b--) {
        const ost_ct_branch *branch = &vessels.branches[b];
        roots[b].tree_mm += branch->count * OST_CT_STATION_MM;
        for (int s = 0; s < branch->count; s++) {
            roots[b].drop = ost_max(roots[b].drop, branch->stations->centre.z - branch->stations[s].centre.z);
        }
        if (branch->parent >= 0) {
            root *parent = &roots[branch->parent];
            double below = vessels.branches[branch->parent].stations->centre.z - branch->stations->centre.z;
            parent->tree_mm += roots[b].tree_mm;
            parent->drop = ost_max(parent->drop, below + roots[b].drop);
        } else if (roots[b].tree_mm >= 15) {
            OST_TRY(judge(gauge, paths->ridges, pool, *branch, &roots[b]));
        }
    }
    *origins = (ost_ct_origins){0};
    int plain = 0, sound = 0;
    double drop = 0;
    while (origins->ostia.count < 3) {
        const root *best = NULL;
        for (const root *tried = roots; tried < roots + vessels.count; tried++) {
            best = is_artery(tried, origins) && (!best || tried->merit > best->merit) ? tried : best;
        }
        if (!best) {
            break;
        }
        for (int a = 0; a < 3; a++) {
            origins->ostia.mm[origins->ostia.count][a] = best->ostium.axis[a];
        }
        origins->ostia.count++;
        origins->merit += best->merit;
        sound += best->link > 0.2 && best->tree_mm > 50 && best->radius > 1;
        plain += best->link > 0.7;
        drop = ost_max(drop, gauge->scan->image->has_orientation ? best->drop : best->tree_mm);
    }
    // The heart hangs below the ostia. The arch's arteries rise, and the kidneys' run level.
    origins->merit = drop > LEAST_DROP_MM && (plain || sound >= 2) ? origins->merit : 0;
    origins->is_convincing = origins->merit > 0 && sound >= 2 && plain >= 1;
    return OST_OK;
}
