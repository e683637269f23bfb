#include "flow/physiology.h"

#include "flow/demand.h"
#include "flow/ends.h"
#include "flow/units.h"

static const double plasma_mpa_s = 1.2;        // the angiography paper's
static const double average_output_l_min = 5;  // the patient whom the measured flows are taken to describe
static const double resting_share = 0.04;      // of the cardiac output, for the whole heart
static const double most_healthy_drop = 0.15;  // of the driving pressure
static const double published_dilation = 0.22; // hyperaemic over resting resistance

// The paper's Eq. 9, or the wide-tube limit of Pries, Neuhaus and Gaehtgens, Am J Physiol 1992;263:H1770.
static double viscosity_mpa_s(double haematocrit, ost_method method) {
    if (method == OST_METHOD_PUBLISHED) {
        return plasma_mpa_s / (1 - haematocrit);
    }
    const double relative_at_45 = 3.2, exponent = -0.8;
    double crowding = (pow(1 - haematocrit, exponent) - 1) / (pow(1 - 0.45, exponent) - 1);
    return plasma_mpa_s * (1 + (relative_at_45 - 1) * crowding);
}

// Blood enters from the aorta as a plug. Prescribed flows mostly describe a rigid piece of a longer vessel.
static void resolve_options(ost_options *options) {
    bool has_ends = options->ends[0] != '\0';
    if (options->viscosity_mpa_s == 0) {
        options->viscosity_mpa_s = viscosity_mpa_s(options->haematocrit, options->method);
    }
    if (has_ends || (options->inlet == OST_INLET_AUTO && options->method == OST_METHOD_PUBLISHED)) {
        options->inlet = OST_INLET_FLOW;
    } else if (options->inlet == OST_INLET_AUTO) {
        options->inlet = OST_INLET_PRESSURE;
    }
    if (options->inlet_profile == OST_PROFILE_AUTO) {
        options->inlet_profile = has_ends ? OST_PROFILE_PARABOLIC : OST_PROFILE_PLUG;
    }
    if (options->wall == OST_WALL_AUTO) {
        bool is_like_3d = options->model == OST_MODEL_3D || options->model == OST_MODEL_LEARNED;
        options->wall = has_ends || is_like_3d ? OST_WALL_RIGID : OST_WALL_ELASTIC;
    }
    if (options->method == OST_METHOD_PUBLISHED) {
        options->venous_pressure_mmhg = 0; // Eq. 10 has none
    }
}

// The measured flows got through real arteries, so each outlet is sized for the pressure that Poiseuille
// friction in the healthy tree leaves it.
static void size_outlets(const ost_tree *tree, const double *outflow, const double *flow, double *drop_mmhg,
                         ost_physiology *physiology) {
    double driving = physiology->aortic_pressure_mmhg - physiology->venous_pressure_mmhg;
    double friction = 8 * M_PI * physiology->viscosity_mpa_s * OST_MPA_S * OST_ML / OST_MMHG;
    for (int i = 0; i < tree->point_count; i++) {
        const ost_point *point = &tree->points[i];
        if (point->parent >= 0) {
            double length = (point->distance_mm - tree->points[point->parent].distance_mm) * OST_MM;
            double area = ost_circle_area(point->reference_diameter_mm * OST_MM);
            drop_mmhg[i] = drop_mmhg[point->parent] + friction * flow[i] * length / (area * area);
        }
        physiology->conductance_ml_s_mmhg[i] =
            outflow[i] / (driving - ost_min(drop_mmhg[i], most_healthy_drop * driving));
    }
}

static double mean_diameter_cubed_back_to_fork(const ost_tree *tree, int tip) {
    double sum = 0;
    int count = 0;
    for (int i = tip; i >= 0 && tree->points[i].child_count <= 1; i = tree->points[i].parent) {
        sum += ost_point_diameter(&tree->points[i]);
        count++;
    }
    return pow(sum / count, 3);
}

// Eq. 11 shares the resting inflow among the tips. Hyperaemia scales the inflow and the resistances apart.
static void size_published_outlets(const ost_tree *tree, ost_state state, ost_physiology *physiology) {
    double *conductance = physiology->conductance_ml_s_mmhg;
    for (int a = 0; a < tree->artery_count; a++) {
        const ost_artery *artery = &tree->arteries[a];
        double cubes = 0, total = physiology->inflow_ml_s[a] / physiology->aortic_pressure_mmhg;
        if (state == OST_HYPERAEMIA) {
            total /= published_dilation;
            physiology->inflow_ml_s[a] *= artery->side == OST_SIDE_RIGHT ? 3 : 4;
        }
        for (int i = artery->first; i <= artery->last; i++) {
            conductance[i] = tree->points[i].child_count == 0 ? mean_diameter_cubed_back_to_fork(tree, i) : 0;
            cubes += conductance[i];
        }
        for (int i = artery->first; i <= artery->last; i++) {
            conductance[i] *= total / cubes;
        }
    }
}

static ost_status drain_into_muscle(ost_run *run, const ost_tree *tree, ost_state state,
                                    ost_physiology *physiology) {
    OST_SCRATCH(scratch);
    double *outflow = OST_NEW(scratch, double, tree->point_count);
    double *flow = OST_NEW(scratch, double, tree->point_count);
    double *drop = OST_NEW(scratch, double, tree->point_count);
    OST_CHECK_MEMORY(scratch, run->error);
    ost_run unheard = {.arena = scratch, .error = run->error};
    OST_TRY(ost_demand_find(state == OST_HYPERAEMIA ? run : &unheard, tree, outflow));

    bool is_published = run->options.method == OST_METHOD_PUBLISHED;
    double scale = run->options.cardiac_output_l_min / average_output_l_min;
    if (state == OST_REST || is_published) {
        scale *=
            resting_share * average_output_l_min * 1000 / (OST_LAD_ML_MIN + OST_LCX_ML_MIN + OST_RCA_ML_MIN);
    }
    for (int i = tree->point_count - 1; i >= 0; i--) {
        const ost_point *point = &tree->points[i];
        outflow[i] *= scale;
        flow[i] += outflow[i];
        if (point->parent >= 0) {
            flow[point->parent] += flow[i];
        } else {
            physiology->inflow_ml_s[tree->vessels[point->vessel].artery] = flow[i];
        }
    }
    if (is_published) {
        size_published_outlets(tree, state, physiology);
    } else {
        size_outlets(tree, outflow, flow, drop, physiology);
    }
    OST_CHECK_MEMORY(run->arena, run->error);
    return OST_OK;
}

ost_status ost_physiology_make(ost_run *run, const ost_tree *tree, ost_state state,
                               ost_physiology *physiology) {
    ost_options *options = &run->options;
    resolve_options(options);
    *physiology = (ost_physiology){
        .density_kg_m3 = options->density_kg_m3,
        .viscosity_mpa_s = options->viscosity_mpa_s,
        .aortic_pressure_mmhg = options->aortic_pressure_mmhg,
        .venous_pressure_mmhg = options->venous_pressure_mmhg,
        .inlet = options->inlet,
        .inlet_profile = options->inlet_profile,
        .inflow_ml_s = OST_NEW(run->arena, double, tree->artery_count),
        .conductance_ml_s_mmhg = OST_NEW(run->arena, double, tree->point_count),
        .prescribed_outflow_ml_s = OST_NEW(run->arena, double, tree->point_count),
    };
    OST_CHECK_MEMORY(run->arena, run->error);
    if (options->ends[0] == '\0') {
        return drain_into_muscle(run, tree, state, physiology);
    }
    OST_SCRATCH(scratch);
    ost_ends ends;
    OST_TRY(ost_ends_read(scratch, options->ends, &ends, run->error));
    return ost_ends_prescribe(&ends, tree, physiology, run->error);
}
