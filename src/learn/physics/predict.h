// Steady flow through a tree, by the 1D laws as the physics network corrects them.
#ifndef OST_LEARN_PHYSICS_PREDICT_H
#define OST_LEARN_PHYSICS_PREDICT_H

#include "learn/physics/network.h"

// Where a tree leaves the range that the network was trained on. There the 1D laws stand uncorrected.
typedef struct ost_novelty {
    bool matters;       // enough of the tree, or of its loss, lies outside
    int point, feature; // the one that is furthest out
    double value, lowest, highest;
} ost_novelty;

// The model that comes with Ostium.
ost_status ost_physics_shipped(ost_arena *arena, ost_tensor_file *model, ost_error *error);

ost_status ost_physics_net_load(ost_arena *arena, const ost_tensor_file *model, ost_physics_net *net,
                                ost_error *error);

// `arena` owns the solution.
ost_status ost_physics_solve(ost_arena *arena, const ost_physics_net *net, const ost_tree *tree,
                             const ost_throats *throats, const ost_physiology *physiology, ost_wall_law wall,
                             ost_solution *solution, ost_novelty *novelty, ost_error *error);

// Half the width of the interval around a predicted FFR that holds nine in ten of the 3D model's. NaN if the
// network had too few validation cases to be calibrated.
double ost_physics_margin(const ost_physics_net *net, double ffr);

#endif
