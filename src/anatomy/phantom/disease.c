// A phantom's lesions. Each takes a raised cosine out of the radius. An eccentric one also moves the lumen
// aside, so that one wall stays nearly straight.
#include "anatomy/lesions.h"
#include "anatomy/phantom/phantom.h"

#include <stdlib.h>

#define APART_MM 3.0 // of healthy vessel between lesions
enum { MAX_LESIONS = 16, TRIES = 200 };

typedef struct plaque {
    int throat, half; // in points
    double stenosis, eccentricity, turn;
} plaque;

typedef struct disease {
    ost_tree *tree;
    ost_random *random;
    int count;
    plaque plaques[MAX_LESIONS];
} disease;

static int points_in(double mm) {
    return (int)(mm / OST_PHANTOM_STEP_MM);
}

static double draw(disease *work, double low, double high) {
    return ost_random_uniform(work->random, low, high);
}

static bool has_branch(const ost_tree *tree, int first, int last) {
    for (int p = ost_max_int(first, 0); p <= last; p++) {
        if (tree->points[p].child_count > 1) {
            return true;
        }
    }
    return false;
}

// It lies within one vessel, in a part wide enough to matter, clear of other lesions, and with its throat
// clear of any branch's mouth, so that the minimal lumen is what it says.
static bool fits(const disease *work, const plaque *new, const ost_vessel *vessel) {
    const ost_tree *tree = work->tree;
    bool is_ostium = tree->points[vessel->first].parent < 0;
    int earliest =
        is_ostium ? vessel->first + points_in(1.5) : vessel->first + ost_max_int(new->half, points_in(6));
    int latest = vessel->last - new->half - (tree->points[vessel->last].child_count ? 0 : points_in(15));
    if (new->throat < earliest || new->throat > latest ||
        tree->points[new->throat].reference_diameter_mm < 2.2 ||
        has_branch(tree, new->throat - points_in(4), new->throat + points_in(2.5))) {
        return false;
    }
    for (const plaque *old = work->plaques; old < work->plaques + work->count; old++) {
        if (abs(old->throat - new->throat) < old->half + new->half + points_in(APART_MM)) {
            return false;
        }
    }
    return true;
}

static const ost_vessel *draw_vessel(disease *work, bool at_ostium) {
    static const double weights[] = {[OST_TERRITORY_LM] = 0.1,
                                     [OST_TERRITORY_LAD] = 1,
                                     [OST_TERRITORY_LCX] = 0.6,
                                     [OST_TERRITORY_RCA] = 0.7};
    for (;;) {
        const ost_tree *tree = work->tree;
        const ost_vessel *vessel =
            &tree->vessels[ost_random_bits(work->random) % (uint64_t)tree->vessel_count];
        if (at_ostium ? tree->points[vessel->first].parent < 0
                      : draw(work, 0, 1) < weights[vessel->territory]) {
            return vessel;
        }
    }
}

static void add_plaque(disease *work) {
    const ost_tree *tree = work->tree;
    double kind = draw(work, 0, 1);
    bool is_serial = work->count > 0 && draw(work, 0, 1) < 0.15, is_ostial = !is_serial && kind < 0.08;
    bool is_diffuse = kind > 0.92, is_at_branch = !is_ostial && kind < 0.25;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        is_serial &= attempt < TRIES / 2;
        plaque new = {.half = points_in(is_diffuse  ? draw(work, 13, 20)
                                        : is_ostial ? draw(work, 3, 5)
                                                    : draw(work, 3.5, 9))};
        const ost_vessel *vessel =
            is_serial ? &tree->vessels[tree->points[work->plaques[work->count - 1].throat].vessel]
                      : draw_vessel(work, is_ostial);
        new.throat = vessel->first + points_in(is_ostial ? draw(work, 1.5, 3.5) : draw(work, 8, 85));
        new.stenosis = is_diffuse ? draw(work, 0.35, 0.55) : draw(work, 0.38, 0.7);
        if (!fits(work, &new, vessel) ||
            (!is_diffuse && has_branch(tree, new.throat - new.half, new.throat + new.half) != is_at_branch)) {
            continue;
        }
        // Moving the lumen would tear a branch, or the ostium, from its place.
        bool is_free = !is_ostial && !has_branch(tree, new.throat - new.half, new.throat + new.half) &&
                       new.throat - new.half > vessel->first;
        new.eccentricity = is_free &&draw(work, 0, 1) < 0.65 ? draw(work, 0.6, 1) : 0;
        new.turn = draw(work, 0, 2 * M_PI);
        work->plaques[work->count++] = new;
        return;
    }
}

static int compare_plaques(const void *a, const void *b) {
    return ((const plaque *)a)->throat - ((const plaque *)b)->throat;
}

static ost_lesion narrow(ost_tree *tree, const plaque *at) {
    const ost_point *throat = &tree->points[at->throat];
    ost_lesion lesion = {.vessel = throat->vessel,
                         .first = ost_max_int(at->throat - at->half, tree->vessels[throat->vessel].first),
                         .throat = at->throat,
                         .last = at->throat + at->half,
                         .reference_diameter_mm = throat->reference_diameter_mm};
    ost_vec3 u = v3_perpendicular(throat->tangent),
             aside = v3_step(v3_scale(u, cos(at->turn)), v3_cross(throat->tangent, u), sin(at->turn));
    for (int p = lesion.first; p <= lesion.last; p++) {
        ost_point *point = &tree->points[p];
        double lost = ost_min(point->reference_diameter_mm, ost_point_diameter(point)) * at->stenosis *
                      (1 + cos(M_PI * (p - at->throat) / at->half)) / 2;
        point->area_mm2 = ost_circle_area(ost_point_diameter(point) - lost);
        point->position = v3_step(point->position, aside, at->eccentricity * lost / 2);
    }
    for (int p = lesion.first + 1; p < lesion.last; p++) {
        tree->points[p].tangent = v3_unit(v3_sub(tree->points[p + 1].position, tree->points[p - 1].position));
        lesion.throat = tree->points[p].area_mm2 < tree->points[lesion.throat].area_mm2 ? p : lesion.throat;
    }
    return lesion;
}

// Fills in what follows from positions and areas. A branch's mouth is no wider than its parent is there.
static void complete(ost_tree *tree) {
    for (const ost_vessel *vessel = tree->vessels; vessel < tree->vessels + tree->vessel_count; vessel++) {
        int joint = tree->points[vessel->first].parent;
        bool is_branch = joint >= 0 && joint != vessel->first - 1;
        for (int p = vessel->first; p <= vessel->last; p++) {
            ost_point *point = &tree->points[p];
            if (is_branch) {
                double mouth = ost_point_diameter(&tree->points[joint]),
                       along = (p - vessel->first) * OST_PHANTOM_STEP_MM;
                point->area_mm2 = ost_min(point->area_mm2, ost_circle_area(mouth + 0.25 * along));
                point->in_parent = point->in_junction = along < mouth / 2;
            }
            point->perimeter_mm = M_PI * ost_point_diameter(point);
            if (point->parent >= 0) {
                const ost_point *parent = &tree->points[point->parent];
                point->distance_mm = parent->distance_mm + v3_distance(parent->position, point->position);
            }
        }
    }
}

ost_status ost_phantom_add_lesions(ost_run *run, ost_random *random, int count, ost_phantom *phantom) {
    ost_tree *tree = &phantom->tree;
    disease work = {.tree = tree, .random = random};
    for (ost_point *point = tree->points; point < tree->points + tree->point_count; point++) {
        if (point->parent >= 0) {
            tree->points[point->parent].child_count++;
        }
    }
    count = count < 0 ? (int)draw(&work, 1, 4) : ost_min_int(count, MAX_LESIONS);
    for (int attempt = 0; work.count < count && attempt < 4 * count; attempt++) {
        add_plaque(&work);
    }
    qsort(work.plaques, (size_t)work.count, sizeof *work.plaques, compare_plaques);
    tree->lesion_count = work.count;
    tree->lesions = OST_NEW(run->arena, ost_lesion, work.count);
    phantom->is_eccentric = OST_NEW(run->arena, bool, work.count);
    OST_CHECK_MEMORY(run->arena, run->error);
    for (int l = 0; l < work.count; l++) {
        tree->lesions[l] = narrow(tree, &work.plaques[l]);
        phantom->is_eccentric[l] = work.plaques[l].eccentricity > 0;
    }
    complete(tree);
    ost_lesions_describe(tree);
    return OST_OK;
}
