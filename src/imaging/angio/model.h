// The tree as round tubes in 3D, fitted so that its shadow matches the frames.
#ifndef OST_IMAGING_ANGIO_MODEL_H
#define OST_IMAGING_ANGIO_MODEL_H

#include "imaging/angio/match.h"
#include "io/geometry.h"

#define OST_KNOT_STEP_MM 0.5
enum { OST_MOST_FITTED = 4 }; // views

// A knot in one view. Weights are inverse variances, and 0 where nothing could be measured.
typedef struct ost_sight {
    ost_vec3 slip;    // pixels from where it projects to where it is seen
    double density;   // attenuation per mm, evened out along the vessel
    ost_vec3 matched; // its place on the ridge that it was matched by
    ost_vec3 centre, across;
    double centre_weight; // per mm squared
    double radius_mm, radius_weight;
    double log_density, density_weight;
    double behind, depth; // the attenuation behind it, and its own
} ost_sight;

typedef struct ost_knot {
    ost_vec3 position;
    double radius;
    bool is_catheter;
    bool is_inside; // its parent's lumen
    ost_sight in[OST_MOST_FITTED];
} ost_knot;

// From a junction, or from the catheter or ostium, to a tip.
typedef struct ost_limb {
    int count;          // 0 once it is left out
    ost_knot *at;       // [count]; a branch's first lies on its parent's axis
    int parent;         // an earlier limb, or -1
    int joint;          // a knot of that
    int catheter_marks; // of its matches
    bool is_hinted;     // the user marked a place on it
} ost_limb;

typedef struct ost_fitted_view {
    ost_view *view;
    double blur;   // pixels
    double fading; // scatter lowers the logarithm of the density by this, for each unit of attenuation
    double noise;  // the variance of a cut's values
    double density;
} ost_fitted_view;

typedef struct ost_model_tree {
    ost_arena *arena;
    int limb_count, view_count;
    ost_limb *limbs; // [limb_count]
    ost_fitted_view views[OST_MOST_FITTED];
    double pose[OST_POSE_COUNT];
    double tolerance_mm;
    int doubted_count;     // branches that were cut short, since their partner was uncertain
    bool is_ostium_hidden; // by the catheter
    bool has_lesion_at_catheter;
} ost_model_tree;

ost_status ost_model_make(ost_run *run, const ost_matching *matching, ost_model_tree *model);

// Triangulates a new limb from its matched places.
void ost_limb_place(ost_arena *scratch, const ost_model_tree *model, const ost_limb *limb);

// Spaces the knots evenly, and joins each branch to its parent where it points at it.
void ost_model_relay(ost_model_tree *model);

// Moves the end of the catheter to where the measured width leaves its own.
void ost_model_find_ostium(ost_model_tree *model);

// Leaves out the catheter, thin ends, and branches that do not lie on a vessel in every view.
void ost_model_prune(ost_model_tree *model);

// Sets each knot's sight in one view. Without memory it returns false.
bool ost_model_measure(ost_model_tree *model, int view, bool fits_blur);

ost_status ost_model_fit(ost_run *run, ost_model_tree *model, int rounds);

ost_status ost_model_lines(const ost_model_tree *model, ost_lines *lines, ost_error *error);

static inline ost_vec3 ost_limb_tangent(const ost_limb *limb, int k) {
    return v3_unit(v3_sub(limb->at[ost_min_int(k + 2, limb->count - 1)].position,
                          limb->at[ost_max_int(k - 2, 0)].position));
}

// The index of a view among those that are fitted, or -1.
static inline int ost_model_view(const ost_model_tree *model, const ost_view *view) {
    int v = model->view_count - 1;
    while (v >= 0 && model->views[v].view != view) {
        v--;
    }
    return v;
}

// How far to the side of its projection a knot is seen, in mm: as measured, or failing that, as first traced.
static inline double ost_knot_error(const ost_model_tree *model, const ost_knot *knot, int view) {
    const ost_sight *sight = &knot->in[view];
    const ost_camera *camera = &model->views[view].view->camera;
    ost_vec3 seen = sight->centre_weight > 0 || view > 1 ? sight->centre : sight->matched;
    return fabs(v3_dot(v3_sub(seen, ost_project(camera, knot->position)), sight->across)) /
           ost_pixels_per_mm(camera, knot->position);
}

#endif
