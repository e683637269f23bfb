// A physician's MLD and percent stenosis in place of the measured ones. The lesion keeps its place and shape.
#include "anatomy/lesions.h"
#include "imaging/angio/hints.h"
#include "io/text.h"

#include <stdlib.h>

#define SHOULDER_MM 6.0 // over which a changed reference diameter returns to the measured one
#define WIDEST_MM 8.0

static ost_lesion *find_lesion(ost_run *run, const ost_reading *reading, ost_tree *tree) {
    char names[300] = "";
    for (ost_lesion *lesion = tree->lesions; lesion < tree->lesions + tree->lesion_count; lesion++) {
        if (ost_same_text(lesion->id, reading->name)) {
            return lesion;
        }
        ost_text_append(names, sizeof names, "%s%s", names[0] ? ", " : "", lesion->id);
    }
    ost_error_set(run->error, OST_BAD_INPUT,
                  "the hints name the lesion %s, but those found are: %s; to add one, give its vessel, "
                  "distance_mm and length_mm",
                  reading->name, names[0] ? names : "none");
    return NULL;
}

// Replaces any lesions whose throat it covers.
static ost_lesion *place_lesion(ost_run *run, const ost_reading *reading, ost_tree *tree) {
    const ost_point *points = tree->points;
    for (int v = 0; v < tree->vessel_count; v++) {
        const ost_vessel *vessel = &tree->vessels[v];
        if (!ost_same_text(vessel->name, reading->name) ||
            reading->distance_mm < points[vessel->first].distance_mm ||
            reading->distance_mm > points[vessel->last].distance_mm) {
            continue;
        }
        ost_lesion new = {.vessel = v, .first = vessel->first, .throat = vessel->first};
        for (int p = vessel->first; p <= vessel->last; p++) {
            double past = points[p].distance_mm - reading->distance_mm;
            new.first = past <= -reading->length_mm / 2 ? p : new.first;
            new.throat = past <= 0 ? p : new.throat;
            new.last = past <= reading->length_mm / 2 ? p : new.last;
        }
        ost_lesion *all = OST_NEW(run->arena, ost_lesion, tree->lesion_count + 1);
        int count = 0;
        for (int l = 0; all && l < tree->lesion_count; l++) {
            all[count] = tree->lesions[l];
            count += all[count].throat < new.first || all[count].throat > new.last;
        }
        if (!all) {
            ost_error_set(run->error, OST_OUT_OF_MEMORY, "out of memory");
            return NULL;
        }
        all[count] = new;
        tree->lesions = all;
        tree->lesion_count = count + 1;
        return &all[count];
    }
    ost_error_set(run->error, OST_BAD_INPUT,
                  "the hints put a lesion in %s at %g mm from the ostium, and the tree has no such place; "
                  "see points.csv of a run without it",
                  reading->name, reading->distance_mm);
    return NULL;
}

// 1 at the throat and 0 at the lesion's ends.
static double depth_share(const ost_tree *tree, const ost_lesion *lesion, int p, bool is_measured) {
    const ost_point *point = &tree->points[p], *throat = &tree->points[lesion->throat];
    double reach =
        tree->points[p < lesion->throat ? lesion->first : lesion->last].distance_mm - throat->distance_mm;
    return p < lesion->first || p > lesion->last ? 0
           : p == lesion->throat                 ? 1
           : is_measured ? ost_clamp(ost_point_stenosis(point) / ost_point_stenosis(throat), 0, 1)
                         : (1 + cos(M_PI * (point->distance_mm - throat->distance_mm) / reach)) / 2;
}

static ost_status reshape(ost_run *run, const ost_reading *reading, ost_tree *tree, ost_lesion *lesion) {
    OST_SCRATCH(scratch);
    ost_point *points = tree->points, throat = points[lesion->throat];
    double left = 1 - reading->stenosis_pct / 100,
           mld = isnan(reading->mld_mm) ? left * throat.reference_diameter_mm : reading->mld_mm,
           reference = isnan(left) ? throat.reference_diameter_mm : mld / left;
    if (reference > WIDEST_MM || mld >= reference) {
        return ost_fail(run->error, OST_BAD_INPUT,
                        "the hints give %s an MLD of %.2f mm in a vessel of %.2f mm; check mld_mm and "
                        "diameter_stenosis_pct",
                        reading->name, mld, reference);
    }
    const ost_vessel *vessel = &tree->vessels[lesion->vessel];
    double *diameters = OST_NEW(scratch, double, vessel->last + 1);
    OST_CHECK_MEMORY(scratch, run->error);
    for (int p = vessel->first; p <= vessel->last; p++) {
        double outside = ost_max(points[lesion->first].distance_mm - points[p].distance_mm,
                                 points[p].distance_mm - points[lesion->last].distance_mm);
        double scale = 1 + (reference / throat.reference_diameter_mm - 1) *
                               ost_clamp(2 - 2 * outside / SHOULDER_MM, 0, 1);
        double share = depth_share(tree, lesion, p, isnan(reading->distance_mm));
        bool is_inside = p >= lesion->first && p <= lesion->last;
        diameters[p] = is_inside ? share * mld + (1 - share) * scale * points[p].reference_diameter_mm
                                 : scale * ost_point_diameter(&points[p]);
    }
    for (int p = vessel->first; p <= vessel->last; p++) {
        points[p].area_mm2 = ost_circle_area(diameters[p]);
        points[p].perimeter_mm = M_PI * diameters[p];
    }
    lesion->reference_diameter_mm = reference;
    ost_remark_add(run, OST_NOTE, "lesion_overridden",
                   "In the %s at %.0f mm, the given MLD of %.2f mm and stenosis of %.0f%% replace the "
                   "measured %.2f mm and %.0f%%.",
                   vessel->name, throat.distance_mm, mld, 100 * (1 - mld / reference),
                   ost_point_diameter(&throat), 100 * ost_max(ost_point_stenosis(&throat), 0));
    return OST_OK;
}

static int compare_throats(const void *a, const void *b) {
    return ((const ost_lesion *)a)->throat - ((const ost_lesion *)b)->throat;
}

ost_status ost_readings_apply(ost_run *run, const ost_hints *hints, ost_tree *tree) {
    for (const ost_reading *reading = hints->readings; reading < hints->readings + hints->reading_count;
         reading++) {
        ost_lesion *lesion = (isnan(reading->distance_mm) ? find_lesion : place_lesion)(run, reading, tree);
        if (!lesion) {
            return run->arena->failed ? OST_OUT_OF_MEMORY : OST_BAD_INPUT;
        }
        OST_TRY(reshape(run, reading, tree, lesion));
    }
    if (hints->reading_count > 0) {
        qsort(tree->lesions, (size_t)tree->lesion_count, sizeof *tree->lesions, compare_throats);
        ost_lesions_describe(tree);
    }
    return OST_OK;
}
