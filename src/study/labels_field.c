// Labels from SimVascular's, OpenFOAM's or any other solver's pressure field.
//
// Such files state no units. The unit of length and the frame are those in which the field lands on the tree.
// The pressure's unit follows from its name and the unit of length, and is then checked against 1D flow.
#include "anatomy/nearest.h"
#include "flow/units.h"
#include "io/file.h"
#include "io/text.h"
#include "io/vtk_samples.h"
#include "study/labels.h"

#include <string.h>

enum { TRIAL_SAMPLES = 4000 };

static const double least_share_inside = 0.3; // the rest may be the aorta, or extensions at the ends
static const double least_covered_mm = 10, widest_gap_mm = 3;
static const double lowest_aortic_mmhg = 40, highest_aortic_mmhg = 250;

// The drop over the 1D model's. Resting flow can give a tenth; a wrong unit is off by eight times or more.
static const double least_drop_ratio = 0.04, most_drop_ratio = 6;

static const char *const unit_names[] = {[OST_PRESSURE_MMHG] = "mmHg",
                                         [OST_PRESSURE_PA] = "Pa",
                                         [OST_PRESSURE_DYN_CM2] = "dyn/cm2",
                                         [OST_PRESSURE_KINEMATIC] = "m2/s2"};

typedef struct field {
    ost_samples samples;
    double mm; // in its unit of length
    bool is_ras;
} field;

// A mean over time comes before an instant, and a name with its unit before one without.
static int rank_array(const void *wanted, const char *name) {
    if (*(const char *)wanted) {
        return strcmp(name, wanted) == 0;
    }
    bool is_mean = strcasestr(name, "avg") || strcasestr(name, "average") || strcasestr(name, "mean");
    bool is_pressure = strcasestr(name, "pressure") || strcmp(name, "p") == 0 || strcmp(name, "pMean") == 0;
    return is_pressure && !strcasestr(name, "total") ? 1 + 2 * is_mean + (strcasestr(name, "mmhg") != NULL)
                                                     : 0;
}

static ost_vec3 place_in_mm(const field *f, int sample) {
    ost_vec3 place = v3_scale(f->samples.places[sample], f->mm);
    return f->is_ras ? v3(-place.x, -place.y, place.z) : place;
}

// How many of the tree's points some trial samples land on; 0 if too few of them land at all.
static ost_status count_reached(const field *f, const ost_tree *tree, int *reached, ost_error *error) {
    OST_SCRATCH(scratch);
    int count = ost_min_int(f->samples.count, TRIAL_SAMPLES), inside = 0;
    ost_vec3 *places = OST_NEW(scratch, ost_vec3, count);
    int *nearest = OST_NEW(scratch, int, count);
    bool *is_reached = OST_NEW(scratch, bool, tree->point_count);
    OST_CHECK_MEMORY(scratch, error);
    for (int i = 0; i < count; i++) {
        places[i] = place_in_mm(f, (int)((long)i * f->samples.count / count));
    }
    OST_TRY(ost_tree_nearest(tree, places, count, nearest, error));
    *reached = 0;
    for (int i = 0; i < count; i++) {
        if (nearest[i] >= 0) {
            inside++;
            *reached += !is_reached[nearest[i]];
            is_reached[nearest[i]] = true;
        }
    }
    *reached *= inside >= least_share_inside * count;
    return OST_OK;
}

static ost_status land_on_tree(ost_run *run, const char *path, const ost_tree *tree, field *f) {
    static const double units_mm[] = {1, 10, 1000};
    field trial = *f;
    int most = 0, reached;
    for (int way = 0; way < 2 * OST_COUNT_OF(units_mm); way++) {
        trial.mm = units_mm[way / 2];
        trial.is_ras = way % 2;
        OST_TRY(count_reached(&trial, tree, &reached, run->error));
        *f = reached > most ? trial : *f;
        most = ost_max_int(most, reached);
    }
    if (most * OST_POINT_SPACING_MM < least_covered_mm) {
        return ost_bad_file(
            run->error, path,
            "it does not lie on this case's arteries in mm, cm or m, in LPS or RAS; export it in the "
            "mask's frame, without the aorta");
    }
    for (int i = 0; i < f->samples.count; i++) {
        f->samples.places[i] = place_in_mm(f, i);
    }
    return OST_OK;
}

// A mesh may be coarser than the points, so short gaps within a vessel are bridged.
static void bridge_gaps(const ost_tree *tree, double *values) {
    for (int p = 1, known = 0; p < tree->point_count; p++) {
        const ost_point *from = &tree->points[known], *to = &tree->points[p];
        if (isnan(values[p])) {
            continue;
        }
        double length = to->distance_mm - from->distance_mm;
        for (int k = known + 1; k < p && from->vessel == to->vessel && length <= widest_gap_mm; k++) {
            values[k] = values[known] + (values[p] - values[known]) *
                                            (tree->points[k].distance_mm - from->distance_mm) / length;
        }
        known = p;
    }
}

static ost_status average_sections(const ost_samples *samples, const ost_tree *tree, double *means,
                                   ost_error *error) {
    OST_SCRATCH(scratch);
    int *nearest = OST_NEW(scratch, int, samples->count), *counts = OST_NEW(scratch, int, tree->point_count);
    double *sums = OST_NEW(scratch, double, tree->point_count);
    OST_CHECK_MEMORY(scratch, error);
    OST_TRY(ost_tree_nearest(tree, samples->places, samples->count, nearest, error));
    for (int i = 0; i < samples->count; i++) {
        if (nearest[i] >= 0) {
            sums[nearest[i]] += samples->values[i];
            counts[nearest[i]]++;
        }
    }
    for (int p = 0; p < tree->point_count; p++) {
        means[p] = counts[p] ? sums[p] / counts[p] : NAN;
    }
    bridge_gaps(tree, means);
    return OST_OK;
}

static double mmhg_in(ost_pressure_unit unit, const ost_options *options) {
    const double pascals[] = {[OST_PRESSURE_MMHG] = OST_MMHG,
                              [OST_PRESSURE_PA] = 1,
                              [OST_PRESSURE_DYN_CM2] = 0.1,
                              [OST_PRESSURE_KINEMATIC] = options->density_kg_m3};
    return pascals[unit] / OST_MMHG;
}

static bool is_aortic(double mmhg) {
    return mmhg >= lowest_aortic_mmhg && mmhg <= highest_aortic_mmhg;
}

// OpenFOAM's incompressible solvers divide by density. SimVascular takes grams and seconds with the mesh's
// unit, but meshes in mm are often run with CGS values, so there only the level can tell.
static ost_pressure_unit usual_unit(const field *f, double inlet, const ost_options *options) {
    const char *name = f->samples.name;
    if (strcasestr(name, "mmhg") || ost_has_suffix(name, "_pa")) {
        return strcasestr(name, "mmhg") ? OST_PRESSURE_MMHG : OST_PRESSURE_PA;
    }
    if (!strcasestr(name, "pressure")) {
        return f->mm == 1000 && name[0] == 'p' ? OST_PRESSURE_KINEMATIC : OST_PRESSURE_AUTO;
    }
    if (f->mm > 1) {
        return f->mm == 10 ? OST_PRESSURE_DYN_CM2 : OST_PRESSURE_PA;
    }
    return is_aortic(inlet * mmhg_in(OST_PRESSURE_DYN_CM2, options)) ? OST_PRESSURE_DYN_CM2
           : is_aortic(inlet * mmhg_in(OST_PRESSURE_PA, options))    ? OST_PRESSURE_PA
                                                                     : OST_PRESSURE_AUTO;
}

static double span_of(const double *values, const double *where_known, int count) {
    double low = INFINITY, high = -INFINITY;
    for (int p = 0; p < count; p++) {
        low = isnan(where_known[p]) ? low : ost_min(low, values[p]);
        high = isnan(where_known[p]) ? high : ost_max(high, values[p]);
    }
    return high - low;
}

// At the artery's first point that has a value; NaN without one.
static double inlet_value(const ost_artery *artery, const double *values) {
    int p = artery->first;
    while (p < artery->last && isnan(values[p])) {
        p++;
    }
    return values[p];
}

static ost_status resolve_unit(ost_run *run, const char *path, const field *f, double inlet, double drop,
                               double steady_drop) {
    if (run->options.pressure_unit != OST_PRESSURE_AUTO) {
        return OST_OK;
    }
    ost_pressure_unit unit = usual_unit(f, inlet, &run->options);
    double mmhg = mmhg_in(unit, &run->options), ratio = drop * mmhg / steady_drop;
    bool is_stated = unit == OST_PRESSURE_MMHG;
    if (!is_stated &&
        !(ratio >= least_drop_ratio && ratio <= most_drop_ratio && inlet * mmhg <= highest_aortic_mmhg)) {
        return ost_bad_file(
            run->error, path,
            "the unit of its %s is not clear: it is %.6g at the inlet and spans %.4g, where 1D flow "
            "spans %.3g mmHg; give --pressure-unit",
            f->samples.name, inlet, drop, steady_drop);
    }
    run->options.pressure_unit = unit;
    return OST_OK;
}

ost_status ost_labels_from_field(ost_run *run, const char *path, const ost_tree *tree,
                                 const ost_solution *steady, double *pressure_mmhg, double *aortic_mmhg) {
    OST_SCRATCH(scratch);
    const int count = tree->point_count;
    field f = {0};
    OST_TRY(ost_vtk_samples_read(run, scratch, path, rank_array, run->options.pressure_array,
                                 "name the pressure with --pressure-array", &f.samples));
    OST_TRY(land_on_tree(run, path, tree, &f));
    OST_TRY(average_sections(&f.samples, tree, pressure_mmhg, run->error));
    double inlet = NAN;
    for (int a = 0; a < tree->artery_count; a++) {
        inlet = fmax(inlet, inlet_value(&tree->arteries[a], pressure_mmhg));
    }
    OST_TRY(resolve_unit(run, path, &f, inlet, span_of(pressure_mmhg, pressure_mmhg, count),
                         span_of(steady->pressure_mmhg, pressure_mmhg, count)));
    // A solver's pressure may be relative to its outlets. Then each tree starts from the aortic pressure.
    const double mmhg = mmhg_in(run->options.pressure_unit, &run->options);
    const bool is_absolute =
        is_aortic(inlet * mmhg) && span_of(pressure_mmhg, pressure_mmhg, count) < 0.9 * inlet;
    *aortic_mmhg = is_absolute ? inlet * mmhg : run->options.aortic_pressure_mmhg;
    for (const ost_artery *artery = tree->arteries; artery < tree->arteries + tree->artery_count; artery++) {
        double shift = is_absolute ? 0 : *aortic_mmhg - inlet_value(artery, pressure_mmhg) * mmhg;
        for (int p = artery->first; p <= artery->last; p++) {
            if (run->options.labels == OST_LABELS_BALL && !isnan(pressure_mmhg[p])) {
                pressure_mmhg[p] = ost_ball_mean(tree->points[p].position, f.samples.places, f.samples.values,
                                                 NULL, f.samples.count);
            }
            pressure_mmhg[p] = pressure_mmhg[p] * mmhg + shift;
        }
    }
    ost_remark_add(
        run, OST_NOTE, "pressures_imported", "Read \"%s\" in %s, on a mesh in %s and %s. %s %.1f mmHg.",
        f.samples.name, unit_names[run->options.pressure_unit],
        f.mm == 1    ? "mm"
        : f.mm == 10 ? "cm"
                     : "m",
        f.is_ras ? "RAS" : "LPS",
        is_absolute ? "The inlet has" : "It is relative, and was raised to start from", *aortic_mmhg);
    return OST_OK;
}
