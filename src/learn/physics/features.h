// What the physics network sees at each point: the lumen's shape around it, and the 1D flow through it.
#ifndef OST_LEARN_PHYSICS_FEATURES_H
#define OST_LEARN_PHYSICS_FEATURES_H

#include "anatomy/throats.h"
#include "flow/steady/steady.h"

// The first ones are logarithms of quantities that users know, and mark out the range that was trained on.
enum {
    OST_FEATURE_DIAMETER,
    OST_FEATURE_REYNOLDS,
    OST_FEATURE_CALIBRE, // diameter over reference diameter
    OST_FEATURE_OUTLINE, // perimeter over that of a circle with the same area
    OST_RANGED_FEATURES,
    OST_FEATURES = 32,
};

// Each layer of the network looks further up and down the vessel.
enum { OST_UPSTREAM, OST_DOWNSTREAM, OST_REACHES = 4 };

typedef struct ost_tree_view {
    const ost_tree *tree; // with the wall's own areas in its throats, for the 1D laws to work on
    const ost_physiology *physiology;
    const ost_throats *throats;
    int *neighbours[OST_REACHES][2]; // [point_count]: 1, 2.5, 6 and 14 mm away, or the end if that is sooner
    int *throat;                     // [point_count]: where the jet that passes a point was made
    ost_edge_sample *laws;           // [point_count]: uncorrected
    float (*features)[OST_FEATURES]; // [point_count]
} ost_tree_view;

// Finds what depends on the shape alone.
ost_status ost_tree_view_make(ost_arena *arena, const ost_tree *tree, const ost_physiology *physiology,
                              const ost_throats *throats, ost_tree_view *view, ost_error *error);

// Finds the rest, for the flows in a workspace.
void ost_tree_view_flow(ost_tree_view *view, const ost_steady_model *model, ost_steady_workspace *workspace);

// The length of the edge to a point, in diameters. An ostium stands for the half diameter before it.
double ost_edge_span(const ost_tree *tree, int point);

#endif
