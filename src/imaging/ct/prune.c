// A path may run on from an artery into a vein, along the rim of a chamber, or into the lung. Each surveyed
// section votes, and a branch ends where the votes stand highest, so that a short doubtful stretch, such as a
// tight lesion, does not end it.
#include "imaging/ct/follow.h"

#define VENOUS_SHARE 0.78 // of the arteries' level; cardiac veins fill later and from mixed blood
#define THINNEST_MM 0.38  // radius; below it a section does not tell a vessel from tissue
#define WIDEST_MM 4.0
#define LEAST_MM 4.0 // of votes for a branch

static bool is_venous(const ost_ct_scan *scan, const ost_ct_station *station) {
    const ost_ct_reading *reading = &station->reading;
    double fade = ost_max(1 - 0.0012 * station->distance, 0.75);
    return scan->is_hounsfield && reading->is_valid &&
           reading->level + 1.3 * reading->level_error < VENOUS_SHARE * fade * scan->blood;
}

static double vote(const ost_ct_scan *scan, const ost_ct_station *station, double widest) {
    const ost_ct_reading *reading = &station->reading;
    if (reading->lung_share > 0.6 || is_venous(scan, station)) {
        return -2;
    }
    if (!reading->is_valid || reading->radius > widest ||
        (reading->misfit > 0.15 && reading->dense_share == 0)) {
        return -1;
    }
    return reading->radius < THINNEST_MM * scan->scale ? -0.3 : 1;
}

static void bar(void *paths, int visit, double distance) {
    (void)distance;
    ((ost_ct_paths *)paths)->visits[visit].is_barred = true;
}

// The stations to keep.
static int arterial_length(const ost_ct_scan *scan, const ost_ct_vessels *vessels,
                           const ost_ct_branch *branch) {
    double widest = WIDEST_MM * scan->scale, sum = 0, best = LEAST_MM / OST_CT_STATION_MM, last = 0;
    if (branch->parent >= 0) {
        const ost_ct_branch *parent = &vessels->branches[branch->parent];
        widest = ost_min(widest,
                         1.3 * ost_ct_branch_calibre(parent, branch->joint - 60, branch->joint + 20) + 0.5);
    }
    int kept = 0;
    for (int s = 0; s < branch->count; s++) {
        const ost_ct_station *station = &branch->stations[s];
        last = station->is_read ? vote(scan, station, widest) : station->is_hidden ? 0 : last;
        sum += last;
        if (sum > best) {
            best = sum;
            kept = s + 1;
        }
    }
    return kept;
}

bool ost_ct_vessels_prune(const ost_ct_scan *scan, ost_ct_vessels *vessels, ost_ct_paths *paths) {
    bool has_vein = false;
    ost_ct_vessels_measure_distance(vessels);
    for (ost_ct_branch *branch = vessels->branches; branch < vessels->branches + vessels->count; branch++) {
        bool is_orphan = branch->parent >= 0 && branch->joint >= vessels->branches[branch->parent].count;
        int kept = is_orphan ? 0 : arterial_length(scan, vessels, branch);
        for (int s = kept + 4, run = 0; paths && s < branch->count; s++) {
            const ost_ct_station *station = &branch->stations[s];
            run = !station->is_read ? run : is_venous(scan, station) ? run + 1 : 0;
            if (run >= 3) {
                ost_ct_paths_around(paths, station->centre, station->radius, bar, paths);
                has_vein = true;
            }
        }
        branch->count = kept;
    }
    ost_ct_vessels_sweep(vessels);
    return has_vein;
}
