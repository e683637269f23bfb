// The stages of `train`.
#include "learn/nets/predict.h"
#include "learn/physics/learner.h"
#include "report/training.h"
#include "study/option_table.h"
#include "study/study.h"

static const ost_network_kind *kind_of(ost_network_choice network) {
    return network == OST_NETWORK_PHYSICS ? &ost_physics_network : &ost_patch_networks;
}

static ost_status write_model(const void *model, const char *path, ost_error *error) {
    return ost_safetensors_write(model, path, error);
}

static ost_status choose_network(ost_run *run, ost_training *training) {
    ost_options *options = &run->options;
    const bool is_published = options->method == OST_METHOD_PUBLISHED;
    if (options->network == OST_NETWORK_AUTO) {
        options->network = is_published ? OST_NETWORK_RESNET50_ICD : OST_NETWORK_PHYSICS;
    }
    if (options->network == OST_NETWORK_PHYSICS && (is_published || options->device != OST_DEVICE_CPU)) {
        return ost_fail(
            run->error, OST_BAD_OPTION,
            "--method published and --device cuda are for the paper's networks; choose one with --network");
    }
    json_auto_t *settings = ost_options_json(options, OST_COMMAND_TRAIN);
    const char *name = json_string_value(json_object_get(settings, "network"));
    training->network = name ? ost_arena_format(run->arena, "%s", name) : NULL;
    return training->network ? OST_OK : ost_out_of_memory(run->error);
}

static ost_status run_training(ost_study *study) {
    ost_run *run = &study->run;
    if (study->path_count > 1 || !study->output) {
        return ost_fail(run->error, OST_BAD_OPTION, "train takes one dataset, and a folder to work in");
    }
    ost_training *training = OST_NEW(run->arena, ost_training, 1);
    ost_dataset *dataset = OST_NEW(run->arena, ost_dataset, 1);
    OST_CHECK_MEMORY(run->arena, run->error);
    OST_TRY(choose_network(run, training));
    const ost_network_kind *kind = kind_of(run->options.network);
    ost_status status = ost_dataset_open(run->arena, study->paths[0], dataset, run->error);
    status = status == OST_OK ? ost_train(run, dataset, kind, study->output, training) : status;
    ost_dataset_close(dataset);
    OST_TRY(status);
    ost_study_add_input(study, (ost_input_file){study->paths[0], "dataset", dataset->fingerprint});
    ost_study_add_file(study, "model.safetensors", write_model, &training->model);
    ost_study_add_file(study, "predictions.csv", ost_training_write_predictions, training);
    ost_study_add_file(study, "errors.svg", ost_training_draw_errors, training);
    ost_training_json(training, study->result);
    study->summary = ost_training_summary(run->arena, training);
    return OST_OK;
}

ost_status ost_study_train(const char *const *paths, int path_count, const char *folder,
                           const ost_options *options, ost_study **study, ost_error *error) {
    static const ost_recipe recipe = {OST_COMMAND_TRAIN, "train", run_training, "training.json", false};
    return ost_study_make(&recipe, paths, path_count, folder, options, study, error);
}
