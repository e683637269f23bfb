// Measures the chains, and bridges each end to whatever it may lead to: a parent, the far side of a crossing,
// or the far side of a lesion too tight to see.
#include "base/sort.h"
#include "imaging/angio/camera.h"
#include "imaging/angio/profile.h"
#include "imaging/angio/ridges.h"

#define USUAL_BLUR_MM 0.27
#define LONGEST_BRIDGE_MM 14.0
#define DEAREST_BRIDGE 17.0
#define SURE_BRIDGE 4.5 // an end with a cheaper one is no tip
#define ON_CHAIN_MM 1.5
#define EDGE_MM 5.0 // an end this near the frame's edge leaves it
enum { BRIDGES_PER_END = 3, SHORTEST_CATHETER = 20 };

static void join(ost_ridges *ridges, int a, int b) {
    for (int end = 0; end < 2; end++) {
        ost_ridge_point *from = &ridges->points[end ? b : a];
        from->links[from->link_count] = end ? a : b;
        from->headings[from->link_count++] = v3_unit(v3_sub(ridges->points[end ? a : b].place, from->place));
    }
}

static bool is_at_edge(const ost_ridges *ridges, ost_vec3 place) {
    for (int d = 0; d < 4; d++) {
        ost_vec3 beyond = v3_step(place, v3(cos(d * M_PI_2), sin(d * M_PI_2), 0), EDGE_MM / ridges->pixel_mm);
        if (!ost_plane_holds(&ridges->hidden, beyond) || ost_plane_at(&ridges->hidden, beyond) > 0) {
            return true;
        }
    }
    return false;
}

static double median_of_three(double a, double b, double c) {
    return ost_clamp(b, ost_min(a, c), ost_max(a, c));
}

static void measure(ost_ridges *ridges, const ost_chain *chain, const ost_chords *chords) {
    ost_ridge_point *points = ridges->points;
    double mm = ridges->pixel_mm;
    for (int p = chain->first; p <= chain->last; p++) {
        ost_ridge_point *point = &points[p];
        point->along = v3_unit(v3_sub(points[ost_min_int(p + 2, chain->last)].place,
                                      points[ost_max_int(p - 2, chain->first)].place));
        ost_cut cut;
        double radius = point->radius_mm / mm;
        ost_cut_take(&ridges->darkness, point->place, point->along, 0.4 / mm, 1.3 * radius + 1.1 / mm, &cut);
        double depth = ost_max(cut.values[cut.reach], 1e-4), density = depth / (2 * radius);
        ost_bar bar =
            ost_bar_fit_to(&cut, chords, (ost_bar){0, radius, density},
                           (ost_bar){0.2 / mm, 0.3 * radius, 0.3 * density}, ost_square(0.06 * depth), 4)
                .bar;
        point->radius_mm = bar.radius * mm;
        point->density = bar.density / mm;
        if (p > chain->first) {
            join(ridges, p - 1, p);
        }
    }
    ost_ridge_point before = points[chain->first];
    for (ost_ridge_point *point = points + chain->first + 1; point < points + chain->last; point++) {
        ost_ridge_point old = *point;
        point->radius_mm = median_of_three(before.radius_mm, old.radius_mm, point[1].radius_mm);
        point->density = median_of_three(before.density, old.density, point[1].density);
        before = old;
    }
}

// Ribs, and tubes that hold no contrast, are fainter than a filled vessel of their width.
static void weigh(ost_arena *scratch, ost_ridges *ridges) {
    double *densities = OST_NEW(scratch, double, ridges->count),
           *strengths = OST_NEW(scratch, double, ridges->count);
    if (scratch->failed) {
        return;
    }
    for (int p = 0; p < ridges->count; p++) {
        strengths[p] = ridges->points[p].worth;
    }
    double strong = ost_quantile(strengths, ridges->count, 0.9) / 3;
    int count = 0;
    for (int p = 0; p < ridges->count; p++) {
        densities[count] = ridges->points[p].density;
        count += ridges->points[p].worth >= strong;
    }
    ridges->density = ost_quantile(densities, count, 0.45);
    for (ost_ridge_point *point = ridges->points; point < ridges->points + ridges->count; point++) {
        point->worth = ost_clamp(0.3 + point->worth / 4, 0, 1) *
                       ost_clamp((point->density / ridges->density - 0.25) / 0.35, 0, 1);
    }
}

// For one point of a bridge whose ends are this dark.
static double bridge_toll(const ost_ridges *ridges, ost_vec3 place, double expected) {
    double here = 0;
    for (int d = 0; d < 4; d++) {
        here +=
            ost_plane_at(&ridges->darkness, v3_step(place, v3(d & 1 ? 1 : -1, d & 2 ? 1 : -1, 0), 0.7)) / 4;
    }
    return 0.1 + 1.1 * ost_clamp(1.15 - here / (0.7 * expected), 0, 1);
}

typedef struct bridge {
    int from, to, spans;
    double cost, expected;
} bridge;

static ost_vec3 pier(const ost_ridges *ridges, const bridge *way, int span) {
    return v3_lerp(ridges->points[way->from].place, ridges->points[way->to].place, (double)span / way->spans);
}

// Of the best point within a few steps, since a chain fades at its ends.
static double worth_near(const ost_ridges *ridges, int point) {
    const ost_chain *chain = &ridges->chains[ridges->points[point].chain];
    return ost_max(ridges->points[ost_max_int(point - 4, chain->first)].worth,
                   ridges->points[ost_min_int(point + 4, chain->last)].worth);
}

static bridge survey(const ost_ridges *ridges, int from, ost_vec3 outward, int to) {
    const ost_ridge_point *start = &ridges->points[from], *end = &ridges->points[to];
    const ost_chain *chain = &ridges->chains[end->chain];
    ost_vec3 span = v3_sub(end->place, start->place), along = v3_unit(span);
    double mm = v3_length(span) * ridges->pixel_mm;
    bridge way = {from, to, ost_max_int((int)lround(mm / OST_RIDGE_STEP_MM), 1), INFINITY,
                  2 * ost_min(start->density * start->radius_mm, end->density * end->radius_mm)};
    if (mm > LONGEST_BRIDGE_MM * (0.3 + 0.35 * (worth_near(ridges, from) + worth_near(ridges, to))) ||
        (end->chain == start->chain && fabs((double)to - from) < 2 * way.spans + 6)) {
        return way;
    }
    double onward = to == chain->first  ? v3_dot(along, end->along)
                    : to == chain->last ? -v3_dot(along, end->along)
                                        : 0.7;
    way.cost = 0.2 * mm + (1 - v3_dot(along, outward)) * (2 + mm) + 2 * (1 - onward);
    for (int s = 1; s < way.spans && way.cost < DEAREST_BRIDGE; s++) {
        way.cost += bridge_toll(ridges, pier(ridges, &way, s), way.expected);
    }
    return way;
}

static void build(ost_arena *arena, ost_ridges *ridges, const bridge *way) {
    if (ridges->points[way->from].link_count == OST_MOST_LINKS ||
        ridges->points[way->to].link_count == OST_MOST_LINKS ||
        ridges->count + way->spans > OST_MOST_RIDGE_POINTS) {
        return;
    }
    int last = way->from;
    for (int s = 1; s < way->spans; s++) {
        ost_vec3 place = pier(ridges, way, s);
        OST_APPEND(arena, ridges->points, ridges->count,
                   (ost_ridge_point){.place = place,
                                     .along = v3_unit(v3_sub(place, ridges->points[last].place)),
                                     .radius_mm = ost_min(ridges->points[way->from].radius_mm,
                                                          ridges->points[way->to].radius_mm),
                                     .density = ridges->density,
                                     .toll = bridge_toll(ridges, place, way->expected),
                                     .chain = -1});
        if (arena->failed) {
            return;
        }
        join(ridges, last, ridges->count - 1);
        last = ridges->count - 1;
    }
    join(ridges, last, way->to);
}

// The cheapest bridges from one end, each to a different chain.
static void plan_bridges(ost_ridges *ridges, int end, int way, bridge *chosen) {
    for (int b = 0; b < BRIDGES_PER_END; b++) {
        chosen[b] = (bridge){.to = -1, .cost = DEAREST_BRIDGE};
    }
    for (const ost_chain *chain = ridges->chains; chain < ridges->chains + ridges->chain_count; chain++) {
        bridge best = {.cost = INFINITY};
        for (int to = chain->first; to <= chain->last; to++) {
            bridge new = survey(ridges, end, v3_scale(ridges->points[end].along, way), to);
            best = new.cost < best.cost ? new : best;
        }
        for (int b = 0; b < BRIDGES_PER_END; b++) {
            bridge old = chosen[b];
            chosen[b] = best.cost < old.cost ? best : old;
            best = best.cost < old.cost ? old : best;
        }
    }
    const ost_chain *own = &ridges->chains[ridges->points[end].chain];
    int tip = end; // a chain may run on along a rib
    while (ridges->points[tip].worth < 0.4 && (way > 0 ? tip - own->first : own->last - tip) > 3) {
        tip -= way;
    }
    for (int p = 0; p < 3; p++) {
        ridges->points[tip - way * p].is_tip |= (chosen[0].cost > SURE_BRIDGE || way * (end - tip) > 4) &&
                                                !is_at_edge(ridges, ridges->points[tip].place);
    }
}

// How far from an end the width stays that of the first stretch, in points.
static int even_length(const ost_ridges *ridges, const ost_chain *chain, int way, double *radius_mm) {
    const ost_ridge_point *end = &ridges->points[way > 0 ? chain->first : chain->last];
    double radii[SHORTEST_CATHETER];
    int length = 0, count = chain->last - chain->first + 1;
    if (count < SHORTEST_CATHETER || !is_at_edge(ridges, end->place)) {
        return 0;
    }
    for (ptrdiff_t p = 0; p < SHORTEST_CATHETER; p++) {
        radii[p] = end[way * p].radius_mm;
    }
    *radius_mm = ost_quantile(radii, SHORTEST_CATHETER, 0.5);
    for (ptrdiff_t p = 0; p < count && p < length + 5; p++) {
        length += fabs(end[way * p].radius_mm / *radius_mm - 1) < 0.12 && end[way * p].worth > 0.3;
    }
    return length;
}

// It is long and even, and comes down the aorta, while vessels leave at the sides and the bottom.
static void mark_catheter(ost_ridges *ridges) {
    int start = 0, longest = 0;
    double most = 0;
    for (int e = 0; e < 2 * ridges->chain_count; e++) {
        const ost_chain *chain = &ridges->chains[e / 2];
        double radius = 0,
               row = ridges->points[e & 1 ? chain->last : chain->first].place.y / ridges->darkness.height;
        int length = even_length(ridges, chain, e & 1 ? -1 : 1, &radius);
        if (length >= 0.8 * SHORTEST_CATHETER && length * radius * (0.6 - row) > most) {
            most = length * radius * (0.6 - row);
            start = e & 1 ? chain->last - length + 1 : chain->first;
            longest = length;
            ridges->catheter_mm = 2 * radius;
        }
    }
    for (int p = start; p < start + longest; p++) {
        ridges->points[p].is_catheter = true;
    }
}

void ost_ridges_link(ost_arena *arena, ost_ridges *ridges) {
    OST_SCRATCH(scratch);
    ost_chords chords = ost_chords_make(scratch, USUAL_BLUR_MM / ridges->pixel_mm);
    int count = 2 * BRIDGES_PER_END * ridges->chain_count;
    bridge *bridges = OST_NEW(scratch, bridge, count);
    for (int c = 0; c < ridges->chain_count && !scratch->failed; c++) {
        measure(ridges, &ridges->chains[c], &chords);
    }
    if (ridges->count > 0 && !scratch->failed) {
        weigh(scratch, ridges);
        mark_catheter(ridges);
    }
    arena->failed |= scratch->failed;
    for (ptrdiff_t e = 0; e < count / BRIDGES_PER_END && !arena->failed; e++) {
        plan_bridges(ridges, e & 1 ? ridges->chains[e / 2].last : ridges->chains[e / 2].first, e & 1 ? 1 : -1,
                     bridges + e * BRIDGES_PER_END);
    }
    for (int b = 0; b < count && !arena->failed; b++) {
        bool is_built = bridges[b].to < 0 || bridges[b].cost > bridges[b - b % BRIDGES_PER_END].cost + 7;
        for (int old = 0; old < b && !is_built; old++) {
            is_built = bridges[old].from == bridges[b].to && bridges[old].to == bridges[b].from;
        }
        if (!is_built) {
            build(arena, ridges, &bridges[b]);
        }
    }
}

static int nearest_in_chain(const ost_ridges *ridges, const ost_chain *chain, ost_vec3 place) {
    int nearest = chain->first;
    for (int p = chain->first; p <= chain->last; p++) {
        nearest =
            v3_distance(ridges->points[p].place, place) < v3_distance(ridges->points[nearest].place, place)
                ? p
                : nearest;
    }
    return nearest;
}

void ost_ridges_add_mark(ost_arena *arena, ost_ridges *ridges, ost_vec3 place) {
    for (int c = 0; c < ridges->chain_count; c++) {
        if (v3_distance(ridges->points[nearest_in_chain(ridges, &ridges->chains[c], place)].place, place) *
                ridges->pixel_mm <
            ON_CHAIN_MM) {
            return;
        }
    }
    int mark = ridges->count;
    OST_APPEND(
        arena, ridges->points, ridges->count,
        (ost_ridge_point){
            .place = place, .along = v3(1, 0, 0), .radius_mm = 1, .density = ridges->density, .chain = -1});
    for (int c = 0; c < ridges->chain_count && !arena->failed; c++) { // the strongest get the links
        int to = nearest_in_chain(ridges, &ridges->chains[c], place);
        double mm = v3_distance(ridges->points[to].place, place) * ridges->pixel_mm;
        if (mm < LONGEST_BRIDGE_MM) {
            build(
                arena, ridges,
                &(bridge){mark, to, ost_max_int((int)lround(mm / OST_RIDGE_STEP_MM), 1), 0, ridges->density});
        }
    }
}
