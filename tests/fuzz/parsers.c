// libFuzzer's way into each parser. OSTIUM_PARSER names one, and OSTIUM_FILE where each input is put.
#include "anatomy/centerline/lines.h"
#include "anatomy/corrections/corrections.h"
#include "flow/ends.h"
#include "flow/pulsatile/heartbeat.h"
#include "flow/pulsatile/network.h"
#include "imaging/angio/hints.h"
#include "io/file.h"
#include "io/input.h"
#include "io/markups.h"
#include "io/vtk_samples.h"
#include "learn/dataset.h"
#include "learn/nets/network.h"
#include "learn/physics/predict.h"
#include "learn/refine/model.h"
#include "learn/training/weights.h"
#include "stats/cohort/cohort.h"
#include "study/cases.h"

#include <stdlib.h>
#include <string.h>

// A refusal must say something.
static bool accepted(const ost_run *run, ost_status status) {
    if (status != OST_OK && (run->error->status != status || !run->error->message[0])) {
        abort();
    }
    return status == OST_OK;
}

static void read_volume(ost_run *run, const char *path) {
    ost_mask mask;
    ost_image image;
    if (!accepted(run, ost_mask_read(run, run->arena, path, &mask)) && ost_input_is_image(run, path)) {
        accepted(run, ost_image_read(run, run->arena, path, &image));
    }
}

static int rank_pressure(const void *user, const char *name) {
    (void)user;
    return strcmp(name, "p") == 0;
}

static void read_geometry(ost_run *run, const char *path) {
    ost_geometry geometry;
    ost_samples samples;
    if (accepted(run, ost_geometry_read(run, run->arena, path, &geometry))) {
        for (int corner = 0; corner < 3 * geometry.mesh.triangle_count; corner++) {
            if ((unsigned)geometry.mesh.triangles[corner / 3].vertex[corner % 3] >=
                (unsigned)geometry.mesh.vertex_count) {
                abort();
            }
        }
    }
    accepted(run, ost_vtk_samples_read(run, run->arena, path, rank_pressure, NULL, "", &samples));
}

static void read_table(ost_run *run, const char *path) {
    ost_lines lines;
    ost_ends ends;
    ost_cohort cohort;
    ost_cases cases = {0};
    ost_heartbeat beat;
    json_auto_t *unmatched = json_array();
    accepted(run, ost_lines_read_table(run->arena, path, &lines, run->error));
    accepted(run, ost_ends_read(run->arena, path, &ends, run->error));
    accepted(run, ost_cohort_read(run, &path, 1, &cohort, unmatched));
    accepted(run, ost_cases_in_manifest(run, path, OST_COMMAND_BATCH, &cases));
    ost_options_set(&run->options, "waveform", path, NULL);
    accepted(run, ost_heartbeat_make(run, OST_DOMINANCE_RIGHT, &beat));
}

// Jansson parses the text, and these walk what it holds.
static void read_document(ost_run *run, const char *path) {
    ost_network network;
    ost_hints hints;
    ost_corrections corrections;
    ost_refiner refiner = {0};
    accepted(run, ost_markups_read(path, &run->options.ostia, run->error));
    accepted(run, ost_options_read(&run->options, path, run->error));
    accepted(run, ost_network_read(run->arena, path, &network, run->error));
    accepted(run, ost_corrections_read(run->arena, path, &corrections, run->error));
    accepted(run, ost_hints_read(path, 2, &hints, run->error));
    accepted(run, ost_refiner_read(run->arena, path, &refiner, run->error));
    json_decref(refiner.file);
}

static void read_model(ost_run *run, const char *path) {
    ost_tensor_file model;
    ost_physics_net net;
    ost_net_design design;
    if (accepted(run, ost_model_read(run->arena, path, &model, run->error))) {
        accepted(run, ost_physics_net_load(run->arena, &model, &net, run->error));
        accepted(run, ost_net_design_read(&model, &design, run->error));
    }
}

// The input is case.json, a NUL, and points.npy.
static void read_dataset(ost_run *run, const char *path) {
    ost_bytes both;
    if (ost_file_read(run->arena, path, 1 << 20, &both, NULL) != OST_OK) {
        return;
    }
    const size_t text_size = strlen(both.data);
    const struct {
        const char *name;
        size_t start, end;
    } parts[] = {{"case.json", 0, text_size}, {"points.npy", text_size + (text_size < both.size), both.size}};
    for (int p = 0; p < OST_COUNT_OF(parts); p++) {
        ost_output output;
        if (ost_output_open(&output, ost_arena_format(run->arena, "cases/tube/%s", parts[p].name), NULL) !=
            OST_OK) {
            abort();
        }
        ost_output_write(&output, both.data + parts[p].start, parts[p].end - parts[p].start);
        ost_output_close(&output, NULL);
    }
    ost_dataset dataset;
    accepted(run, ost_dataset_open(run->arena, ".", &dataset, run->error));
    ost_dataset_close(&dataset);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static const struct {
        const char *name;
        void (*read)(ost_run *, const char *);
    } parsers[] = {{"volume", read_volume},     {"geometry", read_geometry}, {"table", read_table},
                   {"document", read_document}, {"model", read_model},       {"dataset", read_dataset}};
    const char *name = getenv("OSTIUM_PARSER"), *path = getenv("OSTIUM_FILE");
    ost_output output;
    if (!name || !path || ost_output_open(&output, path, NULL) != OST_OK) {
        abort();
    }
    ost_output_write(&output, bytes, size);
    ost_output_close(&output, NULL);
    OST_SCRATCH(arena);
    ost_error error = {0};
    ost_run run = {.arena = arena, .error = &error};
    ost_options_init(&run.options);
    run.options.threads = 1;
    for (int p = 0; p < OST_COUNT_OF(parsers); p++) {
        if (strcmp(parsers[p].name, name) == 0) {
            parsers[p].read(&run, path);
            return 0;
        }
    }
    abort();
}
