// A coronary tree from X-ray angiograms. docs/angio.md describes the method.
#ifndef OST_IMAGING_ANGIO_ANGIO_H
#define OST_IMAGING_ANGIO_ANGIO_H

#include "anatomy/anatomy.h"
#include "imaging/angio/model.h"

#include <jansson.h>

// A stretch of vessel in one frame that is not in the tree.
typedef struct ost_left_out {
    int view;
    int first, last; // ridge points
    double diameter_mm;
} ost_left_out;

typedef struct ost_angio {
    ost_views views;
    ost_matching matching;
    ost_model_tree model;
    double error_mm[OST_MOST_VIEWS];  // of the reprojected tree, as a mean; NaN if a view is not used
    double explained[OST_MOST_VIEWS]; // the share of a fitted view's vessels that the tree has
    int left_out_count;
    ost_left_out *left_out;
    bool needs_hints; // the views could be read, but not matched
} ost_angio;

// From views that have been read.
ost_status ost_angio_reconstruct(ost_run *run, ost_angio *angio, ost_anatomy *anatomy);

// Moves a further view's camera so that the tree lies on its vessels. Returns the mean distance that is left.
double ost_view_register(ost_arena *scratch, const ost_model_tree *model, ost_view *view);

// Lists what is left out, and fails if that is most of a view.
ost_status ost_angio_review(ost_run *run, ost_angio *angio);

// Warns of lesions that no view shows clearly.
void ost_angio_doubt_lesions(ost_run *run, const ost_angio *angio, const ost_tree *tree);

// Marks every vessel as having no FFR, if the tree shows signs of being wrong and has no hints.
void ost_angio_withhold_ffr(ost_run *run, const ost_angio *angio, ost_tree *tree);

// The knot nearest to a place, leaving out the catheter.
const ost_knot *ost_model_nearest(const ost_model_tree *model, ost_vec3 position);

// For result.json.
json_t *ost_angio_json(const ost_angio *angio, const ost_tree *tree);
json_t *ost_angio_view_json(const ost_angio *angio, int index);
json_t *ost_view_pixel_json(const ost_view *view, ost_vec3 place);

#endif
