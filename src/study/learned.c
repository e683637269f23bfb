#include "study/learned.h"

#include "learn/nets/predict.h"
#include "learn/patches.h"
#include "learn/physics/predict.h"

#include <string.h>

static void warn_of_novelty(ost_run *run, const ost_tree *tree, const ost_novelty *novelty) {
    static const char *const quantities[OST_RANGED_FEATURES] = {
        [OST_FEATURE_DIAMETER] = "diameter in mm",
        [OST_FEATURE_REYNOLDS] = "Reynolds number",
        [OST_FEATURE_CALIBRE] = "diameter over its reference",
        [OST_FEATURE_OUTLINE] = "perimeter over a circle's",
    };
    const ost_point *point = &tree->points[novelty->point];
    ost_remark_add(
        run, OST_WARNING, "outside_training",
        "This case lies outside what the network was trained on: in %s at %.0f mm the %s is %.3g, and "
        "training had %.3g to %.3g. There the 1D laws stand uncorrected, and the network gives no "
        "interval of its own. Check with --model 3d.",
        tree->vessels[point->vessel].name, point->distance_mm, quantities[novelty->feature], novelty->value,
        novelty->lowest, novelty->highest);
}

static ost_status solve_physics(const ost_run *run, const ost_physics_net *net, const ost_anatomy *anatomy,
                                const ost_physiology *physiology, ost_solution *solution,
                                ost_novelty *novelty) {
    ost_throats throats;
    OST_TRY(ost_throats_measure(run, anatomy, &throats));
    return ost_physics_solve(run->arena, net, &anatomy->tree, &throats, physiology, run->options.wall,
                             solution, novelty, run->error);
}

static ost_status use_physics_network(ost_study *study, const ost_tensor_file *model,
                                      const ost_physiology *physiology, ost_solution *solution,
                                      ost_learned *learned) {
    ost_run *run = &study->run;
    const ost_anatomy *anatomy = &study->findings.anatomy;
    ost_physics_net *net = OST_NEW(run->arena, ost_physics_net, 1);
    double *margins = OST_NEW(run->arena, double, anatomy->tree.point_count);
    OST_CHECK_MEMORY(run->arena, run->error);
    ost_novelty novelty;
    OST_TRY(ost_physics_net_load(run->arena, model, net, run->error));
    OST_TRY(solve_physics(run, net, anatomy, physiology, solution, &novelty));
    if (novelty.matters) {
        warn_of_novelty(run, &anatomy->tree, &novelty);
    }
    if (physiology->inlet == OST_INLET_FLOW) {
        ost_imposed_flow_check(run, &anatomy->tree, solution);
    }
    for (int p = 0; p < anatomy->tree.point_count; p++) {
        margins[p] =
            novelty.matters ? NAN : ost_physics_margin(net, ost_ratio_at(&anatomy->tree, solution, p));
    }
    *learned = (ost_learned){net, margins};
    return OST_OK;
}

// These see the scan alone, so whatever is not in it cannot reach them.
static ost_status use_patch_network(ost_study *study, const ost_tensor_file *model,
                                    const ost_physiology *physiology, ost_solution *solution) {
    ost_run *run = &study->run;
    const ost_image *image = study->findings.image;
    const ost_tree *tree = &study->findings.anatomy.tree;
    if (!image || run->options.stents.count || run->options.ends[0] || physiology->inlet == OST_INLET_FLOW) {
        return ost_fail(
            run->error, OST_BAD_OPTION, "%s holds a network that reads only the CT; %s", model->path,
            image ? "it cannot follow --stent, --ends or --inlet flow, so leave those or --weights out"
                  : "give that with --ct");
    }
    OST_TRY(
        ost_patches_check(image, run->options.ct[0] ? run->options.ct : study->paths[0], tree, run->error));
    OST_TRY(ost_steady_solve(run, tree, physiology, solution));
    ost_remark_add(run, OST_NOTE, "flow_from_1d",
                   "The network gives only pressure; flows come from the steady 1D model.");
    return ost_patch_network_predict(run, model, tree, image, physiology->aortic_pressure_mmhg,
                                     solution->pressure_mmhg);
}

ost_status ost_study_solve_learned(ost_study *study) {
    OST_SCRATCH(scratch);
    ost_run *run = &study->run;
    const char *path = run->options.weights;
    if (run->options.method == OST_METHOD_PUBLISHED) {
        return ost_fail(run->error, OST_BAD_OPTION,
                        "--model learned has no --method published; for the CT paper's networks, train one "
                        "and give --weights");
    }
    ost_tensor_file model;
    OST_TRY(*path ? ost_model_read(scratch, path, &model, run->error)
                  : ost_physics_shipped(scratch, &model, run->error));
    if (*path) {
        ost_study_add_input(study, (ost_input_file){path, "weights", NULL});
    }
    const char *network = ost_safetensors_note(&model, "network");
    json_object_set_new(study->result, "network", ost_json_text(network));
    ost_physiology physiology;
    ost_solution *solution = OST_NEW(run->arena, ost_solution, 1);
    ost_learned *learned = OST_NEW(run->arena, ost_learned, 1);
    OST_TRY(ost_physiology_make(run, &study->untreated.tree, OST_HYPERAEMIA, &physiology));
    study->findings.hyperaemia = solution;
    study->findings.learned = learned;
    return strcmp(network, "physics") == 0
               ? use_physics_network(study, &model, &physiology, solution, learned)
               : use_patch_network(study, &model, &physiology, solution);
}

ost_status ost_learned_ffr_before(const ost_study *study, const ost_physiology *physiology, double *ffr) {
    OST_SCRATCH(scratch);
    const ost_run unheard = {.options = study->run.options, .arena = scratch, .error = study->run.error};
    ost_solution solution;
    ost_novelty novelty;
    OST_TRY(solve_physics(&unheard, study->findings.learned->physics, &study->untreated, physiology,
                          &solution, &novelty));
    for (int p = 0; p < study->untreated.tree.point_count; p++) {
        ffr[p] = isnan(study->findings.ffr[p]) ? NAN : ost_ratio_at(&study->untreated.tree, &solution, p);
    }
    return OST_OK;
}
