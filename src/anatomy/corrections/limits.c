// Lesions as a reviewer bounds them. The lumen stays as it is, and so does the pressure in it.
#include "anatomy/corrections/edits.h"
#include "anatomy/lesions.h"

#define OVERHANG_MM 3.0 // a limit may lie this far into the vessel upstream, since a junction has no edge

ost_status ost_edit_point(const ost_run *run, const ost_edit *edit, const ost_tree *tree, ost_vec3 place,
                          int *point) {
    double least = INFINITY;
    *point = 0;
    for (int p = 0; p < tree->point_count; p++) {
        double distance = v3_distance(tree->points[p].position, place);
        *point = distance < least ? p : *point;
        least = ost_min(least, distance);
    }
    return ost_edit_check_reach(run, edit, least - ost_point_diameter(&tree->points[*point]) / 2);
}

// Returns how many there were.
static int remove_lesions(ost_tree *tree, int first, int last) {
    const int count = tree->lesion_count;
    tree->lesion_count = 0;
    for (int l = 0; l < count; l++) {
        const ost_lesion lesion = tree->lesions[l];
        if (lesion.is_gap || lesion.last < first || lesion.first > last) {
            tree->lesions[tree->lesion_count++] = lesion;
        }
    }
    return count - tree->lesion_count;
}

static ost_status find_limits(const ost_run *run, const ost_edit *edit, const ost_tree *tree,
                              ost_lesion *lesion) {
    const ost_point *points = tree->points;
    int from, to;
    OST_TRY(ost_edit_point(run, edit, tree, edit->at, &from));
    OST_TRY(ost_edit_point(run, edit, tree, edit->to, &to));
    const int upper = ost_min_int(from, to), last = ost_max_int(from, to);
    const ost_vessel *vessel = &tree->vessels[points[last].vessel];
    if (upper < vessel->first &&
        v3_distance(points[upper].position, points[vessel->first].position) > OVERHANG_MM) {
        return ost_misfit(run, edit, "it runs from the %s to the %s, and a lesion lies in one vessel",
                          tree->vessels[points[upper].vessel].name, vessel->name);
    }
    const int first = ost_max_int(upper, vessel->first);
    if (first == last) {
        return ost_misfit(run, edit, "it has no length");
    }
    *lesion = (ost_lesion){.vessel = points[last].vessel, .first = first, .throat = first, .last = last};
    for (int p = first; p <= last; p++) {
        lesion->throat =
            ost_point_stenosis(&points[p]) > ost_point_stenosis(&points[lesion->throat]) ? p : lesion->throat;
    }
    lesion->throat = ost_minimal_lumen(tree, first, last, lesion->throat);
    lesion->reference_diameter_mm = points[lesion->throat].reference_diameter_mm;
    return OST_OK;
}

static ost_status set_lesion(ost_run *run, const ost_lesion *lesion, ost_tree *tree) {
    OST_APPEND(run->arena, tree->lesions, tree->lesion_count, *lesion);
    OST_CHECK_MEMORY(run->arena, run->error);
    int place = tree->lesion_count - 1;
    for (; place > 0 && tree->lesions[place - 1].throat > lesion->throat; place--) {
        tree->lesions[place] = tree->lesions[place - 1];
    }
    tree->lesions[place] = *lesion;
    return OST_OK;
}

ost_status ost_lesions_correct(ost_run *run, ost_tree *tree) {
    OST_EACH_EDIT(run, OST_EDIT_NO_LESION, edit) {
        int point;
        OST_TRY(ost_edit_point(run, edit, tree, edit->at, &point));
        if (remove_lesions(tree, point, point) == 0) {
            return ost_misfit(run, edit, "no lesion was found there");
        }
    }
    ost_lesion given[OST_MOST_EDITS];
    int count = 0;
    OST_EACH_EDIT(run, OST_EDIT_LESION, edit) {
        OST_TRY(find_limits(run, edit, tree, &given[count]));
        for (int other = 0; other < count; other++) {
            if (given[other].first < given[count].last && given[count].first < given[other].last) {
                return ost_misfit(run, edit, "it overlaps a lesion that an earlier correction gives");
            }
        }
        remove_lesions(tree, given[count].first + 1, given[count].last - 1); // neighbours may share an edge
        count++;
    }
    for (int l = 0; l < count; l++) {
        OST_TRY(set_lesion(run, &given[l], tree));
    }
    return OST_OK;
}
