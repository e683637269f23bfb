// Where blood enters a tree of matches: the end from which vessels grow thinner, less any catheter.
#include "base/sort.h"
#include "imaging/angio/match.h"

#define STEP_UP 1.45          // from a catheter to its artery
#define CATHETER_LEAD 0.4     // in correlation, for an end that has one
#define MID_VESSEL_DOUBT 0.12 // likewise, against a place that is no end
#define NEAR_OSTIUM_MM 12.0
enum { WINDOW = 7, LONGEST_CATHETER = 600 };

static const ost_ridge_point *seen(const ost_matching *matching, int match, int view) {
    return &matching->views[view]->ridges.points[matching->matches.at[match].point[view]];
}

ost_descent ost_descent_from(ost_arena *arena, const ost_matching *matching, int start) {
    const ost_match *at = matching->matches.at;
    int count = matching->matches.count, listed = 0;
    ost_descent down = {OST_NEW(arena, int, count),     OST_NEW(arena, int, count),
                        OST_NEW(arena, int, count),     OST_NEW(arena, double, count),
                        OST_NEW(arena, double, count),  OST_NEW(arena, double, count),
                        OST_NEW(arena, ost_vec3, count)};
    if (arena->failed) {
        return down;
    }
    for (int m = 0; m < count; m++) {
        down.parent[m] = down.heir[m] = -2;
        down.position[m] = ost_triangulate(&matching->views[0]->camera, seen(matching, m, 0)->place,
                                           &matching->views[1]->camera, seen(matching, m, 1)->place);
        down.radius_mm[m] = ost_min(seen(matching, m, 0)->radius_mm, seen(matching, m, 1)->radius_mm);
    }
    for (int m = start, from = -1; m >= 0; from = m, m = at[m].parent) {
        down.parent[down.order[listed++] = m] = from;
    }
    for (int m = 0; m < count; m++) {
        if (down.parent[m] == -2) {
            down.parent[down.order[listed++] = m] = at[m].parent;
        }
    }
    for (int i = 1; i < count; i++) {
        int m = down.order[i];
        down.distance_mm[m] =
            down.distance_mm[down.parent[m]] + v3_distance(down.position[m], down.position[down.parent[m]]);
    }
    for (int i = count - 1; i >= 0; i--) {
        int m = down.order[i], parent = down.parent[m];
        down.volume[m] += ost_square(down.radius_mm[m]);
        down.heir[m] = ost_max_int(down.heir[m], -1);
        if (parent >= 0) {
            down.volume[parent] += down.volume[m];
            down.heir[parent] = down.heir[parent] < 0 || down.volume[m] > down.volume[down.heir[parent]]
                                    ? m
                                    : down.heir[parent];
        }
    }
    return down;
}

bool ost_is_marked_catheter(const ost_matching *matching, int match) {
    return seen(matching, match, 0)->is_catheter || seen(matching, match, 1)->is_catheter;
}

static double median_radius(const ost_descent *down, const int *path, int count) {
    double radii[LONGEST_CATHETER];
    for (int i = 0; i < count; i++) {
        radii[i] = down->radius_mm[path[i]];
    }
    return ost_quantile(radii, count, 0.5);
}

// A catheter is evenly wide up to the artery, and has no branches. One that no frame shows as such must come
// from above and end in a clear step, and not at a junction, as a side branch would. Returns where it ends,
// or -1.
static int catheter_end(const ost_matching *matching, const ost_descent *down, const int *degree,
                        double widest) {
    int path[LONGEST_CATHETER], length = 0, marked = 0;
    for (int m = down->order[0]; m >= 0 && length < LONGEST_CATHETER; m = down->heir[m]) {
        path[length++] = m;
    }
    bool has_marks = matching->views[0]->ridges.catheter_mm > 0 && matching->views[1]->ridges.catheter_mm > 0;
    for (int i = 1; i + WINDOW <= length; i++) {
        double radius = median_radius(down, path, i), step = median_radius(down, path + i, WINDOW) / radius;
        marked += seen(matching, path[i], 0)->is_catheter + seen(matching, path[i], 1)->is_catheter;
        bool is_marked = i >= WINDOW && 2 * marked >= i;
        bool widens = i >= WINDOW &&
                      !ost_is_marked_catheter(matching, path[ost_min_int(i + 2, length - 1)]) &&
                      down->radius_mm[path[i]] > 1.15 * radius && step > (is_marked ? 1.2 : STEP_UP);
        if (degree[path[i]] <= 2 && !widens) {
            continue;
        }
        int even = 0, forks = 0;
        for (int k = 0; k < i + WINDOW; k++) {
            even += k < i && fabs(down->radius_mm[path[k]] / radius - 1) < 0.17;
            forks += degree[path[k]] > 2;
        }
        bool is_likely =
            is_marked || (!has_marks && forks == 0 && down->position[path[0]].z > down->position[path[i]].z &&
                          step * radius > 0.8 * widest && radius > 0.65 && down->distance_mm[path[i]] > 20 &&
                          even > 0.85 * i);
        return is_likely && radius > 0.5 && radius < 1.5 ? path[i] : -1;
    }
    return -1;
}

// The correlation of radius with nearness to `ostium`, over what lies beyond it.
static double thinning(ost_arena *scratch, const ost_matching *matching, const ost_descent *down,
                       int ostium) {
    bool *is_beyond = OST_NEW(scratch, bool, matching->matches.count);
    double n = 0, d = 0, r = 0, dd = 0, rr = 0, dr = 0;
    for (int i = 0; is_beyond && i < matching->matches.count; i++) {
        int m = down->order[i];
        is_beyond[m] = m == ostium || (i > 0 && is_beyond[down->parent[m]]);
        if (is_beyond[m]) {
            double radius = down->radius_mm[m], distance = down->distance_mm[m], weight = radius * radius;
            n += weight, d += weight * distance, r += weight * radius;
            dd += weight * distance * distance, rr += weight * radius * radius,
                dr += weight * distance * radius;
        }
    }
    return (d * r - n * dr) / sqrt(ost_max((n * dd - d * d) * (n * rr - r * r), 1e-9)) -
           (1 - down->volume[ostium] / down->volume[down->order[0]]) / 4;
}

static int widest_match(const ost_descent *down, int count, double *most) {
    int widest = 0;
    for (int m = 0; m < count; m++) {
        int path[WINDOW] = {0}, length = 0;
        for (int on = m; on >= 0 && length < WINDOW; on = down->heir[on]) {
            path[length++] = on;
        }
        double radius = length == WINDOW ? median_radius(down, path, WINDOW) : 0;
        widest = radius > *most ? path[WINDOW / 2] : widest;
        *most = ost_max(*most, radius);
    }
    return widest;
}

ost_inflow ost_inflow_find(ost_arena *scratch, const ost_matching *matching, int ostium) {
    int count = matching->matches.count, *degree = OST_NEW(scratch, int, count);
    ost_descent first = ost_descent_from(scratch, matching, ost_max_int(ostium, 0));
    ost_inflow best = {ost_max_int(ostium, 0), -1};
    for (int m = 1; m < count && !scratch->failed; m++) {
        degree[m]++;
        degree[matching->matches.at[m].parent]++;
    }
    double most = -INFINITY, radius = 0;
    for (int m = 0, widest = scratch->failed ? 0 : widest_match(&first, count, &radius);
         m < count && !scratch->failed; m++) {
        if (degree[m] != 1 && m != widest) {
            continue;
        }
        ost_descent down = ost_descent_from(scratch, matching, m);
        int end = scratch->failed || degree[m] != 1 ? -1 : catheter_end(matching, &down, degree, radius);
        if (scratch->failed || (ostium >= 0 && (end < 0 || first.distance_mm[end] > NEAR_OSTIUM_MM))) {
            continue;
        }
        double score =
            thinning(scratch, matching, &down, end < 0 ? m : end) + (end >= 0         ? CATHETER_LEAD
                                                                     : degree[m] != 1 ? -MID_VESSEL_DOUBT
                                                                                      : 0);
        if (score > most) {
            most = score;
            best = (ost_inflow){ostium >= 0 ? ostium : end < 0 ? m : end, end < 0 ? -1 : m};
        }
    }
    return best;
}
