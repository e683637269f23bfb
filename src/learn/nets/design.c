// A network's name, and the notes in which its model carries the rest of its design.
#include "io/file.h"
#include "io/text.h"
#include "learn/nets/network.h"

#include <string.h>

static const char *const names[OST_ENCODER_COUNT * OST_HEAD_COUNT] = {
    "cnn-mlp", "cnn-bilstm", "cnn-icd", "resnet50-mlp", "resnet50-bilstm", "resnet50-icd"};

// Also the widest that the back ends are built for.
static const int standard_widths[OST_ENCODER_COUNT] = {16, 64};

#define NOTE(field, low, high)                                                                               \
    { #field, offsetof(ost_net_design, field), low, high }

static const struct {
    const char *key;
    size_t offset;
    double low, high;
} notes[] = {
    NOTE(width, 8, 64),
    NOTE(hu_low, -32768, 32767),
    NOTE(hu_high, -32768, 32767),
    NOTE(position_scale_mm, 1e-3, 1e6),
    NOTE(ratio_mean, -1e6, 1e6),
    NOTE(ratio_deviation, 1e-9, 1e6),
    NOTE(beta_first, 1e-9, 0.1),
    NOTE(beta_last, 1e-9, 0.1),
    {"voxel_x_mm", offsetof(ost_net_design, voxel_mm[0]), 0, 1e3},
    {"voxel_y_mm", offsetof(ost_net_design, voxel_mm[1]), 0, 1e3},
    {"voxel_z_mm", offsetof(ost_net_design, voxel_mm[2]), 0, 1e3},
};

// The window runs from fat to calcium. The schedule is DDPM's, which the paper follows.
ost_net_design ost_net_design_of(ost_encoder_kind encoder, ost_head_kind head) {
    return (ost_net_design){.encoder = encoder,
                            .head = head,
                            .width = standard_widths[encoder],
                            .hu_low = -200,
                            .hu_high = 1000,
                            .position_scale_mm = 50,
                            .ratio_deviation = 1,
                            .beta_first = 1e-4,
                            .beta_last = 0.02};
}

ost_status ost_net_design_read(const ost_tensor_file *model, ost_net_design *design, ost_error *error) {
    const char *name = ost_safetensors_note(model, "network");
    int index = 0;
    while (strcmp(name, names[index]) != 0) {
        if (++index == OST_COUNT_OF(names)) {
            return ost_bad_file(error, model->path, "this release has no network \"%.40s\"; update Ostium",
                                name);
        }
    }
    *design = ost_net_design_of(index / OST_HEAD_COUNT, index % OST_HEAD_COUNT);
    for (int n = 0; n < OST_COUNT_OF(notes); n++) {
        const char *text = ost_safetensors_note(model, notes[n].key);
        double *value = (double *)((char *)design + notes[n].offset);
        if (!text || ost_parse_numbers(text, value, 1) != 1 ||
            !(*value >= notes[n].low && *value <= notes[n].high)) {
            return ost_bad_file(error, model->path,
                                "its %s is missing or outside %g to %g; use the file as Ostium wrote it",
                                notes[n].key, notes[n].low, notes[n].high);
        }
    }
    if (fmod(design->width, 8) != 0 || design->width > standard_widths[design->encoder] ||
        design->hu_low >= design->hu_high) {
        return ost_bad_file(error, model->path,
                            "its width must be a multiple of 8 up to %d, and its hu_low below its hu_high",
                            standard_widths[design->encoder]);
    }
    return OST_OK;
}

void ost_net_design_write(ost_arena *arena, const ost_net_design *design, ost_tensor_file *model) {
    for (int n = 0; n < OST_COUNT_OF(notes); n++) {
        const double value = *(const double *)((const char *)design + notes[n].offset);
        OST_APPEND(arena, model->notes, model->note_count,
                   (ost_tensor_note){notes[n].key, ost_arena_format(arena, "%.17g", value)});
    }
}
