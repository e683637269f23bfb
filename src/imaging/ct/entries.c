// An artery is entered at its end: from its parent, or through a throat. A path that enters a tube from the
// side, so that the tube goes on behind it, has crossed over to a vein or to another artery.
#include "imaging/ct/follow.h"

#define BEHIND_MM 8.0
#define THIN_MM 1.1             // radius
#define WIDEST_MM 3.0           // of a left main, unless it shows itself wider
#define WIDER_TIMES 1.3         // than the calibre upstream; more is an aneurysm, which is short
#define AS_STRONG 0.7           // of the ridge ahead
enum { AHEAD = 10, LINK = 14 }; // stations

// From the axis of the way that the path came by.
static double distance_from_way(const ost_ct_vessels *vessels, const ost_ct_branch *branch, int end,
                                ost_vec3 place) {
    double least = INFINITY;
    for (;; branch = &vessels->branches[branch->parent]) {
        ost_ct_branch way = {.count = ost_min_int(end, branch->count), .stations = branch->stations};
        const ost_ct_station *near = &way.stations[ost_ct_branch_nearest(&way, place)];
        least = ost_min(least, v3_distance(near->centre, place) - 0.5 * near->radius);
        if (branch->parent < 0) {
            return least;
        }
        end = INT32_MAX;
    }
}

static double height_at(const ost_ct_ridges *ridges, ost_vec3 place, ost_vec3 heading) {
    int voxel = ost_ct_ridges_voxel(ridges, place);
    ost_vec3 axis = {0};
    double height = voxel < 0 ? 0 : ost_ct_ridge_at(ridges, voxel, &axis).height;
    return height * ost_square(v3_dot(axis, heading));
}

// Follows a ridge for as long as it is `least` high, through a dip where another vessel touches it.
static bool walk(const ost_ct_ridges *ridges, ost_vec3 *place, ost_vec3 heading, double least) {
    enum { STEPS = 8, SIDES = 6 };
    const double step = BEHIND_MM * ridges->scan->scale / STEPS;
    int strong = 0;
    for (int s = 0; s < STEPS && strong + 3 >= s; s++) {
        ost_vec3 straight = v3_step(*place, heading, step), next = straight;
        double best = 1.1 * height_at(ridges, straight, heading);
        for (int side = 0; side < SIDES; side++) {
            ost_vec3 tried = v3_step(straight, ost_ct_around(heading, (double)side / SIDES), 0.5 * step);
            double height = height_at(ridges, tried, heading);
            next = height > best ? tried : next;
            best = ost_max(best, height);
        }
        strong += best > least;
        heading = v3_unit(v3_step(heading, v3_sub(next, *place), 0.3 / step));
        *place = next;
    }
    return strong >= STEPS - 3;
}

static bool is_side_entry(const ost_ct_ridges *ridges, const ost_ct_vessels *vessels,
                          const ost_ct_branch *branch, int s) {
    const ost_ct_station *at = &branch->stations[s];
    const double scale = ridges->scan->scale;
    ost_vec3 back = v3_unit(v3_sub(at->centre, at[AHEAD].centre)), place = at->centre;
    if (v3_dot(back, at->tangent) > -0.85 ||
        distance_from_way(vessels, branch, s + 1, v3_step(place, back, 0.7 * BEHIND_MM * scale)) <
            0.8 * scale) {
        return false;
    }
    double ahead = 0;
    for (int t = 1; t <= AHEAD; t++) {
        ahead += height_at(ridges, at[t].centre, at[t].tangent) / AHEAD;
    }
    return walk(ridges, &place, back, AS_STRONG * ahead) &&
           distance_from_way(vessels, branch, s + 1, place) > 1.2 * scale;
}

// In a fork as wide as a T, the stem is at least as bright as its arms all the way.
static bool has_dip(const ost_ct_ridges *ridges, const ost_ct_branch *branch, int s) {
    double ahead = 0, least = INFINITY;
    for (int t = 1; t <= AHEAD; t++) {
        ahead += ost_ct_ridges_brightness(ridges, branch->stations[s + t].centre) / AHEAD;
    }
    for (int t = ost_max_int(s - LINK, 0); t < s; t++) {
        least = ost_min(least, ost_ct_ridges_brightness(ridges, branch->stations[t].centre));
    }
    return least < 0.85 * ahead;
}

// How many times wider the next stretch is than the `before` stations that lead to it.
static double widening(const ost_ct_vessels *vessels, const ost_ct_branch *branch, int s, int before,
                       double *calibre) {
    *calibre = ost_ct_branch_calibre(branch, s - before, s);
    if (s < before / 2) {
        *calibre = branch->parent < 0 ? INFINITY
                                      : ost_ct_branch_calibre(&vessels->branches[branch->parent],
                                                              branch->joint - before, branch->joint);
    }
    double after = INFINITY;
    for (int t = s + 4; t < s + 4 + 2 * AHEAD; t += 2) {
        after = ost_min(after, t < branch->count ? branch->stations[t].radius : 0);
    }
    return after / *calibre;
}

// Nor does an artery that has long been thin grow wider, as a path does that slides into a vein beside it.
static ost_ct_entry entry_at(const ost_ct_ridges *ridges, const ost_ct_vessels *vessels,
                             const ost_ct_branch *branch, int s) {
    double calibre, lasting = widening(vessels, branch, s, 70, &calibre),
                    recent = widening(vessels, branch, s, 40, &calibre);
    bool is_from_side = is_side_entry(ridges, vessels, branch, s);
    if (!is_from_side && (calibre > THIN_MM * ridges->scan->scale || recent < 1.2)) {
        return OST_CT_ENTRY_NONE;
    }
    return (is_from_side ? recent > 1.05 : lasting > 1.1 || recent > 1.4) ? OST_CT_ENTRY_INTO_WIDER
           : is_from_side && has_dip(ridges, branch, s)                   ? OST_CT_ENTRY_OVER_GAP
                                                                          : OST_CT_ENTRY_BY_CONTACT;
}

// The calibre is remembered through a lesion, forgotten about as fast as an artery can taper, and slow to
// rise.
static double widest_after(double widest, double radius, double scale) {
    const double fall = 0.996, rise = 1.002; // each station
    return ost_clamp(WIDER_TIMES * radius + 0.1 * scale, fall * widest, rise * widest);
}

void ost_ct_entries_mark(const ost_ct_ridges *ridges, ost_ct_vessels *vessels) {
    const double scale = ridges->scan->scale;
    for (ost_ct_branch *branch = vessels->branches; branch < vessels->branches + vessels->count; branch++) {
        ost_ct_station before = {.widest =
                                     ost_max(WIDEST_MM * scale, 1.2 * ost_ct_branch_calibre(branch, 0, 40))};
        before = branch->parent < 0 ? before : vessels->branches[branch->parent].stations[branch->joint];
        for (int s = 0; s < branch->count; before = branch->stations[s++]) {
            ost_ct_station *at = &branch->stations[s];
            bool may_enter = s % 2 == 0 && s + AHEAD < branch->count && s >= (branch->parent < 0 ? LINK : 2);
            at->entry = may_enter ? entry_at(ridges, vessels, branch, s) : OST_CT_ENTRY_NONE;
            at->widest = widest_after(before.widest, at->radius, scale);
            at->is_past_entry = before.is_past_entry || at->entry || at->radius > 1.1 * at->widest;
        }
    }
}
