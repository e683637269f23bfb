// The corrections depend on the flows, and the flows on the corrections, since the outlets' resistances are
// fixed. Within a solve the corrected losses still follow the flow, so two rounds settle it.
#include "learn/physics/predict.h"

#include "base/embed.h"
#include "flow/units.h"

#include <stdint.h>

enum { ROUNDS = 2 };

// Trust falls from 1 to 0 between these distances outside the range, in a feature's logarithm.
static const double near_outside = 0.05, far_outside = 0.35;
static const double notable_loss_mmhg = 0.5, notable_share = 0.2; // of the points

OST_EMBED(ost_physics_model, OST_PHYSICS_MODEL);
extern const char ost_physics_model[], ost_physics_model_end[];

ost_status ost_physics_shipped(ost_arena *arena, ost_tensor_file *model, ost_error *error) {
    return ost_safetensors_parse(arena, ost_physics_model,
                                 (uintptr_t)ost_physics_model_end - (uintptr_t)ost_physics_model,
                                 "the shipped model", model, error);
}

ost_status ost_physics_net_load(ost_arena *arena, const ost_tensor_file *model, ost_physics_net *net,
                                ost_error *error) {
    OST_TRY(ost_physics_net_make(arena, net, error));
    return ost_weights_load(&net->weights, model, error);
}

static double distance_outside(const ost_physics_net *net, const float *features, int *which) {
    const float *low = ost_feature_statistic(net, OST_FEATURE_LOWEST),
                *high = ost_feature_statistic(net, OST_FEATURE_HIGHEST);
    double furthest = 0;
    for (int f = 0; f < OST_RANGED_FEATURES; f++) {
        double outside = ost_max(low[f] - features[f], features[f] - high[f]);
        *which = outside > furthest ? f : *which;
        furthest = ost_max(furthest, outside);
    }
    return furthest;
}

static ost_novelty distrust_novelty(const ost_physics_net *net, const ost_tree_view *view,
                                    ost_edge_correction *corrections) {
    ost_novelty novelty = {0};
    double worst = 0, loss_mmhg = 0, outside_count = 0;
    for (int p = 0; p < view->tree->point_count; p++) {
        int f = 0;
        double outside = distance_outside(net, view->features[p], &f);
        double trust = ost_clamp((far_outside - outside) / (far_outside - near_outside), 0, 1);
        ost_edge_correction *by = &corrections[p];
        *by = (ost_edge_correction){1 + trust * (by->loss - 1), trust * by->mixing,
                                    1 + trust * (by->dynamic - 1)};
        if (trust == 1 || view->features[p][OST_FEATURE_REYNOLDS] == 0) { // a closed branch loses nothing
            continue;
        }
        const ost_edge_sample *law = &view->laws[p];
        double stake = (law->loss + 0.1 * law->dynamic * ost_edge_span(view->tree, p)) / OST_MMHG;
        loss_mmhg += stake;
        outside_count++;
        if (outside * stake >= worst) {
            worst = outside * stake;
            novelty = (ost_novelty){false,
                                    p,
                                    f,
                                    expf(view->features[p][f]),
                                    expf(ost_feature_statistic(net, OST_FEATURE_LOWEST)[f]),
                                    expf(ost_feature_statistic(net, OST_FEATURE_HIGHEST)[f])};
        }
    }
    novelty.matters =
        loss_mmhg > notable_loss_mmhg || outside_count > notable_share * view->tree->point_count;
    return novelty;
}

ost_status ost_physics_solve(ost_arena *arena, const ost_physics_net *net, const ost_tree *tree,
                             const ost_throats *throats, const ost_physiology *physiology, ost_wall_law wall,
                             ost_solution *solution, ost_novelty *novelty, ost_error *error) {
    OST_SCRATCH(scratch);
    ost_steady_model model;
    ost_steady_workspace workspace;
    ost_tree_view view;
    ost_physics_pass pass;
    ost_edge_correction *corrections = OST_NEW(scratch, ost_edge_correction, tree->point_count);
    OST_TRY(ost_tree_view_make(scratch, tree, physiology, throats, &view, error));
    OST_TRY(ost_steady_model_make(scratch, view.tree, OST_METHOD_OSTIUM, wall, &model, error));
    OST_TRY(ost_steady_workspace_make(arena, &model, &workspace, error));
    OST_TRY(ost_physics_pass_make(scratch, tree->point_count, &pass, error));
    OST_TRY(ost_steady_model_solve(&model, physiology, &workspace, error));
    model.corrections = corrections;
    for (int round = 0; round < ROUNDS; round++) {
        ost_tree_view_flow(&view, &model, &workspace);
        ost_physics_forward(net, &view, &pass, corrections);
        *novelty = distrust_novelty(net, &view, corrections);
        OST_TRY(ost_steady_model_solve(&model, physiology, &workspace, error));
    }
    ost_arena_drop(arena, workspace.nodes);
    *solution = workspace.solution;
    return OST_OK;
}

// A share of the loss's odds moves FFR by that share of FFR (1 - FFR).
double ost_physics_margin(const ost_physics_net *net, double ffr) {
    const float *calibration = ost_weights_at(&net->weights, net->calibration);
    double lost = ost_clamp(1 - ffr, 0, 0.5);
    return calibration[OST_ERROR_SHARE] > 0
               ? calibration[OST_ERROR_SHARE] * (calibration[OST_ERROR_FLOOR] + lost * (1 - lost))
               : NAN;
}
