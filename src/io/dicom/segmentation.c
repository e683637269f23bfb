#include "io/dicom/segmentation.h"

#include "io/dicom/stack.h"
#include "io/format.h"
#include "io/mask.h"
#include "io/mask_values.h"
#include "io/text.h"

#include <string.h>

enum { LIST_SIZE = 600, MOST_SEGMENTS = 1 << 16 };

typedef struct gathering {
    ost_arena *arena;
    ost_scan *scan;
    const ost_slice *slices;
    size_t area;
    double full;           // the stored value of a voxel that is all lumen
    const bool *is_chosen; // [MOST_SEGMENTS] in a label map, whose values are segments; otherwise NULL
} gathering;

bool ost_dicom_is_image(const char *path) {
    OST_SCRATCH(scratch);
    ost_run quiet = {.arena = scratch};
    ost_dicom file;
    return ost_is_dicom_folder(path) || (ost_dicom_open(&quiet, scratch, path, "", &file) == OST_OK &&
                                         !ost_dicom_is(&file, OST_DCM_MODALITY, "SEG"));
}

static ost_status choose_segments(ost_run *run, ost_arena *arena, const ost_dicom *file, ost_volume *volume,
                                  bool *is_chosen) {
    char list[LIST_SIZE] = "";
    for (int item = 0; item < file->item_count; item++) {
        int number = ost_dicom_count(file, OST_DCM_SEGMENT_NUMBER, item, 0);
        ost_segment segment = {ost_dicom_text(file, OST_DCM_SEGMENT_NAME, item), {.value = number}};
        if (number > 0) { // 0 is a label map's background
            ost_text_append(list, sizeof list, "%s%d \"%.64s\"", *list ? ", " : "", number, segment.name);
            OST_APPEND(arena, volume->segments, volume->segment_count, segment);
        }
    }
    OST_CHECK_MEMORY(arena, run->error);
    ost_choice choice = {0};
    OST_TRY(ost_mask_parse_labels(run, volume, &choice));
    if (choice.label_count == 0 && volume->segment_count != 1) {
        return ost_bad_file(run->error, volume->path,
                            "it has %d segments; choose the lumen's with --label, separated by commas: %s",
                            volume->segment_count, list);
    }
    if (choice.label_count == 0) {
        choice.labels[choice.label_count++] = volume->segments->label;
    }
    char numbers[LIST_SIZE] = "";
    for (const ost_label *label = choice.labels; label < choice.labels + choice.label_count; label++) {
        bool is_present = false;
        for (int s = 0; s < volume->segment_count; s++) {
            is_present |= ost_same_label(volume->segments[s].label, *label);
        }
        if (!is_present) {
            return ost_bad_file(run->error, volume->path, "it has no segment %.10g; give --label some of: %s",
                                label->value, list);
        }
        is_chosen[(int)label->value] = true;
        ost_text_append(numbers, sizeof numbers, "%s%.0f", *numbers ? ", " : "", label->value);
    }
    if (volume->segment_count > 1) {
        ost_remark_add(run, OST_NOTE, "labels_chosen", "The lumen is segment %.300s, out of %d.", numbers,
                       volume->segment_count);
    }
    return OST_OK;
}

// Empty slices are left out of the file, so a gap may be any whole number of steps.
static ost_status place_slices(const ost_dicom *file, ost_slice *slices, int count, ost_volume *volume,
                               ost_error *error) {
    ost_slices_sort(slices, count);
    double step = INFINITY, stated = ost_dicom_number(file, OST_DCM_SLICE_SPACING, 0, 0);
    for (int s = 1; s < count; s++) {
        step = ost_same_height(&slices[s - 1], &slices[s])
                   ? step
                   : ost_min(step, slices[s].height_mm - slices[s - 1].height_mm);
    }
    if (stated > OST_SAME_HEIGHT_MM && step > 0.75 * stated &&
        fabs(step / stated - rint(step / stated)) < 0.2) {
        step = stated;
    }
    bool do_match = true;
    for (int s = 1; s < count; s++) {
        double place = slices[s - 1].place + rint((slices[s].height_mm - slices[s - 1].height_mm) / step);
        slices[s].place = (int)ost_min(place, OST_MAX_MASK_SIDE);
        do_match &= ost_slices_match(slices, &slices[s]);
    }
    ost_pixel_format format;
    ost_dicom_pixel_format(file, &format);
    OST_TRY(ost_volume_set_size(volume, (double[]){format.width, format.height, slices[count - 1].place + 1},
                                3, error));
    double worst_mm = ost_stack_grid(slices, count, &volume->to_patient);
    if (!do_match || worst_mm > ost_stack_tolerance(&volume->to_patient) ||
        !ost_grid_is_sound(&volume->to_patient)) {
        return ost_bad_file(
            error, volume->path,
            "its frames are unevenly spaced or not parallel; resample it and export it again");
    }
    return OST_OK;
}

static void gather(void *context, const ost_frame_pixels *pixels) {
    const gathering *g = context;
    ost_scan *scan = g->scan;
    const uint8_t *bytes = pixels->values;
    size_t item_size = ost_scalar_size(pixels->type), size = g->area * item_size;
    size_t first = g->area * (size_t)g->slices[pixels->index].place;
    for (size_t at = 0; at < size; at += item_size) {
        static const uint8_t zeros[32];
        while (at + sizeof zeros < size && memcmp(bytes + at, zeros, sizeof zeros) == 0) {
            at += sizeof zeros;
        }
        unsigned value = item_size == 1 ? bytes[at] : *(const uint16_t *)(bytes + at);
        double share = g->is_chosen ? g->is_chosen[value] : ost_min(value / g->full, 1);
        if (share >= OST_WHOLE_TOLERANCE) {
            scan->census.highest = ost_max(scan->census.highest, share);
            if (++scan->chosen_count <= OST_MAX_MASK_VOXELS) {
                OST_APPEND(g->arena, scan->samples, scan->sample_count,
                           (ost_sample){(uint32_t)(first + at / item_size), (float)share});
            }
        }
    }
}

static ost_status read_shares(ost_run *run, const ost_volume *volume, const ost_dicom_frame *frames,
                              int count, gathering *g) {
    ost_run alone = {.options = run->options, .error = run->error};
    alone.options.threads = 1; // the samples are one list
    OST_TRY(ost_dicom_read_frames(&alone, volume->path, "frame", frames, count, gather, g));
    OST_CHECK_MEMORY(g->arena, run->error);
    if (g->scan->census.highest < 0.5) {
        return ost_bad_file(run->error, volume->path,
                            "the mask is empty: no voxel of the chosen segments is half lumen");
    }
    int64_t inside = 0;
    for (int s = 0; s < g->scan->sample_count; s++) {
        inside += g->scan->samples[s].value > 0.5;
    }
    if (g->full > 1) {
        ost_mask_remark_on_scale(run, g->scan->census.highest * g->full, g->full);
    }
    return ost_mask_check_amount(volume, inside, g->scan->chosen_count, run->error);
}

ost_status ost_dicom_find_lumen(ost_run *run, ost_arena *arena, const char *path, ost_volume *volume,
                                ost_scan *scan) {
    const char *name = ost_input_name(path);
    *volume = (ost_volume){.path = name, .units = OST_UNITS_MM, .has_orientation = true, .layer_count = 1};
    *scan = (ost_scan){0};
    ost_dicom file = {0};
    ost_pixel_format format;
    if (!ost_is_dicom_folder(path)) {
        OST_TRY(ost_dicom_open(run, arena, path, name, &file));
    }
    if (!ost_dicom_is(&file, OST_DCM_MODALITY, "SEG")) {
        return ost_bad_file(run->error, name,
                            "it is not a mask; give a DICOM SEG file, or make a mask with ostium segment");
    }
    bool *is_chosen = OST_NEW(arena, bool, MOST_SEGMENTS);
    bool is_sound = ost_dicom_pixel_format(&file, &format) && format.bits_allocated <= 16 &&
                    file.item_count >= format.frame_count;
    int count = is_sound ? format.frame_count : 0, kept = 0;
    ost_slice *slices = OST_NEW(arena, ost_slice, count);
    ost_dicom_frame *frames = OST_NEW(arena, ost_dicom_frame, count);
    OST_CHECK_MEMORY(arena, run->error);
    bool is_map = ost_dicom_is(&file, OST_DCM_SEGMENTATION_TYPE, "LABELMAP");
    for (int f = 0; f < count; f++) {
        is_sound &= ost_slice_of(&file, f, &slices[f]) &&
                    (is_map || ost_dicom_count(&file, OST_DCM_FRAME_SEGMENT, f, 0) > 0);
    }
    if (!is_sound) {
        return ost_bad_file(
            run->error, name,
            "its frames lack a size, position, orientation, spacing or segment; export it again");
    }
    OST_TRY(choose_segments(run, arena, &file, volume, is_chosen));
    OST_TRY(place_slices(&file, slices, count, volume, run->error));
    for (int s = 0; s < count; s++) {
        if (is_map || is_chosen[ost_dicom_count(&file, OST_DCM_FRAME_SEGMENT, slices[s].frame.number, 0)]) {
            frames[kept] = slices[s].frame;
            slices[kept++] = slices[s];
        }
    }
    bool is_fractional = ost_dicom_is(&file, OST_DCM_SEGMENTATION_TYPE, "FRACTIONAL");
    gathering g = {arena,
                   scan,
                   slices,
                   (size_t)format.width * (size_t)format.height,
                   is_fractional
                       ? ost_max_int(ost_dicom_count(&file, OST_DCM_FULL_FRACTION, OST_WHOLE_FILE, 255), 1)
                       : 1,
                   is_map ? is_chosen : NULL};
    return read_shares(run, volume, frames, kept, &g);
}
