#include "support/patient.h"

#include "flow/steady/steady.h"

#include <string.h>

ost_status patient_draw(ost_run *run, int seed, patient *drawn) {
    *drawn = (patient){0};
    run->options.seed = seed;
    OST_TRY(ost_phantom_make(run, &drawn->truth));
    return ost_phantom_mask(run, run->arena, &drawn->truth, &drawn->source.mask);
}

ost_status patient_read(ost_run *run, patient *drawn) {
    return ost_anatomy_make(run, &drawn->source, &run->options.ostia, &drawn->found);
}

double patient_ostium_error(const patient *read) {
    const ost_tree *truth = &read->truth.tree, *found = &read->found.tree;
    double error = found->artery_count == truth->artery_count ? 0 : INFINITY;
    for (int a = 0; a < truth->artery_count && isfinite(error); a++) {
        double distance = v3_distance(found->points[found->arteries[a].first].position,
                                      truth->points[truth->arteries[a].first].position);
        error = found->arteries[a].side == truth->arteries[a].side ? ost_max(error, distance) : INFINITY;
    }
    return error;
}

const ost_lesion *patient_match_lesion(const patient *read, const ost_lesion *truth) {
    const ost_point *points = read->truth.tree.points;
    const ost_tree *found = &read->found.tree;
    const ost_lesion *best = NULL;
    double least = points[truth->last].distance_mm - points[truth->throat].distance_mm;
    for (const ost_lesion *lesion = found->lesions; lesion < found->lesions + found->lesion_count; lesion++) {
        double distance = v3_distance(found->points[lesion->throat].position, points[truth->throat].position);
        best = distance < least ? lesion : best;
        least = ost_min(least, distance);
    }
    return best;
}

ost_status steady_ffr(ost_run *run, const ost_tree *tree, double **ffr) {
    ost_physiology physiology;
    ost_solution solution;
    OST_TRY(ost_physiology_make(run, tree, OST_HYPERAEMIA, &physiology));
    OST_TRY(ost_steady_solve(run, tree, &physiology, &solution));
    *ffr = solution.pressure_mmhg;
    for (int p = 0; p < tree->point_count; p++) {
        (*ffr)[p] = ost_ratio_at(tree, &solution, p);
    }
    return OST_OK;
}

const ost_vessel *vessel_named(const ost_tree *tree, const char *name) {
    for (int v = 0; v < tree->vessel_count; v++) {
        if (strcmp(tree->vessels[v].name, name) == 0) {
            return &tree->vessels[v];
        }
    }
    return NULL;
}

int nearest_point(const ost_tree *tree, ost_vec3 position) {
    int nearest = 0;
    for (int p = 1; p < tree->point_count; p++) {
        nearest = v3_distance(tree->points[p].position, position) <
                          v3_distance(tree->points[nearest].position, position)
                      ? p
                      : nearest;
    }
    return nearest;
}
