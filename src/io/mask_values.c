#include "io/mask_values.h"

#include "io/file.h"
#include "io/mask.h"
#include "io/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// The first pass keeps this many voxels (32 MB), 30 times a coronary tree's. More take a second pass, so
// that a volume is known to be a mask before it gets more memory.
enum { FIRST_CAPACITY = 4000000, LIST_SIZE = 440 };

static const char *name_of(const ost_volume *volume, ost_label label) {
    for (int i = 0; i < volume->segment_count; i++) {
        if (ost_same_label(volume->segments[i].label, label)) {
            return volume->segments[i].name;
        }
    }
    return NULL;
}

static int compare_tallies(const void *left, const void *right) {
    const ost_label *a = &((const ost_tally *)left)->label, *b = &((const ost_tally *)right)->label;
    return a->layer != b->layer ? a->layer - b->layer : (a->value > b->value) - (a->value < b->value);
}

static void list_labels(const ost_volume *volume, ost_census *census, char list[LIST_SIZE]) {
    qsort(census->tallies, (size_t)census->tally_count, sizeof *census->tallies, compare_tallies);
    list[0] = '\0';
    for (int i = 0; i < census->tally_count; i++) {
        const ost_tally *tally = &census->tallies[i];
        const char *name = name_of(volume, tally->label);
        ost_text_append(list, LIST_SIZE, "%s%.10g", i ? ", " : "", tally->label.value);
        if (name) {
            ost_text_append(list, LIST_SIZE, " \"%s\"", name);
        }
        ost_text_append(list, LIST_SIZE, " (%" PRId64 " voxels)", tally->count);
    }
}

static void choose(ost_choice *choice, ost_label label) {
    if (choice->label_count < OST_MAX_LABELS) {
        choice->labels[choice->label_count++] = label;
    }
}

static bool choose_by_name(const ost_volume *volume, const char *name, ost_choice *choice) {
    bool found = false;
    for (int i = 0; i < volume->segment_count; i++) {
        if (ost_same_text(volume->segments[i].name, name)) {
            choose(choice, volume->segments[i].label);
            found = true;
        }
    }
    return found;
}

static ost_status choose_by_value(const ost_volume *volume, double value, ost_choice *choice,
                                  ost_error *error) {
    const ost_segment *match = NULL;
    for (int i = 0; i < volume->segment_count; i++) {
        const ost_segment *segment = &volume->segments[i];
        if (segment->label.value == value) {
            if (match) {
                return ost_bad_file(
                    error, volume->path,
                    "segments \"%s\" and \"%s\" both have the value %.10g; give --label a name", match->name,
                    segment->name, value);
            }
            match = segment;
        }
    }
    choose(choice, match ? match->label : (ost_label){.value = value});
    return OST_OK;
}

ost_status ost_mask_parse_labels(const ost_run *run, const ost_volume *volume, ost_choice *choice) {
    char text[OST_MAX_TEXT];
    snprintf(text, sizeof text, "%.*s", OST_MAX_TEXT - 1, run->options.label);
    char *rest = ost_trim(text);
    if (!*rest || choose_by_name(volume, rest, choice)) { // one name may hold commas
        return OST_OK;
    }
    while (rest) {
        char *item = ost_trim(strsep(&rest, ","));
        double value;
        if (choose_by_name(volume, item, choice)) {
            continue;
        }
        if (ost_parse_numbers(item, &value, 1) == 1) {
            OST_TRY(choose_by_value(volume, value, choice, run->error));
            continue;
        }
        char names[LIST_SIZE] = "";
        for (int i = 0; i < volume->segment_count; i++) {
            ost_text_append(names, sizeof names, "%s\"%s\"", i ? ", " : "", volume->segments[i].name);
        }
        return ost_bad_file(run->error, volume->path, "it has no segment named \"%.80s\"; give --label %s%s",
                            item, *names ? "one of " : "a value, since the file holds no names", names);
    }
    return OST_OK;
}

// Whole numbers may be labels or a graded scale. A label fills a region, so its voxels mostly follow each
// other in a row; a grade is met for one voxel on the way through a wall.
static bool is_graded(const ost_volume *volume, const ost_census *census, bool labels_are_given) {
    if (census->has_many_values || (census->has_fractions && census->tally_count > 1)) {
        return true;
    }
    if (volume->segment_count > 0 || census->tally_count < 16) {
        return false;
    }
    int scattered = 0;
    for (int i = 0; i < census->tally_count; i++) {
        scattered += census->tallies[i].repeats * 3 < census->tallies[i].count;
    }
    return (census->tally_count > 200 && !labels_are_given) || scattered * 4 > census->tally_count * 3;
}

static ost_status check_labels(ost_run *run, const ost_volume *volume, const ost_choice *choice,
                               ost_census *census) {
    char list[LIST_SIZE];
    list_labels(volume, census, list);
    if (choice->label_count == 0 && census->tally_count > 1) {
        return ost_bad_file(run->error, volume->path,
                            "it has %d labels; choose the lumen's with --label, separated by commas: %s",
                            census->tally_count, list);
    }
    for (int i = 0; i < choice->label_count; i++) {
        bool present = false;
        for (int j = 0; j < census->tally_count; j++) {
            present |= ost_same_label(choice->labels[i], census->tallies[j].label);
        }
        if (!present) {
            return ost_bad_file(run->error, volume->path,
                                "label %.10g is the background or has no voxels; give --label some of: %s",
                                choice->labels[i].value, list);
        }
    }
    if (census->tally_count > 1) {
        ost_remark_add(run, OST_NOTE, "labels_chosen", "The lumen is label %.100s, out of: %s.",
                       run->options.label, list);
    }
    return OST_OK;
}

bool ost_volume_is_grey(ost_run *run, const ost_volume *volume) {
    OST_SCRATCH(scratch);
    const ost_choice none = {.least = OST_WHOLE_TOLERANCE};
    ost_scan *scan = OST_NEW(scratch, ost_scan, 1);
    if (!scan || volume->segment_count > 0 || ost_mask_scan(run, scratch, volume, &none, scan) != OST_OK) {
        return false;
    }
    const ost_census *census = &scan->census;
    return census->lowest < OST_LOWEST_IN_MASK
               ? census->tally_count > 1
               : census->highest > OST_HIGHEST_IN_MASK && is_graded(volume, census, false);
}

// Finds the value that stands for certain lumen, or says what else the graded values are.
static ost_status find_full_scale(const ost_volume *volume, const ost_census *census, double *scale,
                                  ost_error *error) {
    double lowest = census->lowest, highest = census->highest;
    double overshoot = 0.25; // of cubic and sinc interpolation
    *scale = highest <= 1 + overshoot ? 1 : highest <= 100 ? 100 : 255;
    bool is_signed = lowest < -overshoot * ost_min(*scale, highest);
    if (!is_signed && highest < 0.5) {
        return ost_bad_file(error, volume->path,
                            "the mask is empty: its highest probability is %.3g, and lumen starts at 0.5",
                            highest);
    }
    if (!is_signed && highest <= *scale * (1 + overshoot) && (*scale == 1 || highest > 0.75 * *scale)) {
        // Probabilities are mostly near 0, and a fair part of the others near 1.
        int64_t sure = ost_census_count_from(census, 0.75 * highest);
        int64_t unsure = ost_census_count_from(census, 0.15 * *scale) - sure;
        if (unsure <= (int64_t)ost_volume_voxel_count(volume) / 4 && unsure <= 50 * sure) {
            return OST_OK;
        }
    }
    // The scan may have stopped early, so the range may be wider.
    if (census->has_fractions && lowest < 0 && lowest > -500 && highest < 500) {
        return ost_bad_file(
            error, volume->path,
            "it looks like a signed level set, logits or a normalised image (its values span at least "
            "%.4g to %.4g), not a mask; threshold it, or give its surface",
            lowest, highest);
    }
    return ost_bad_file(
        error, volume->path,
        "it looks like a CT or other grey-level image (its values span at least %.5g to %.5g), not a "
        "mask; segment the lumen and give that",
        lowest, highest);
}

ost_status ost_mask_check_amount(const ost_volume *volume, int64_t inside, int64_t count, ost_error *error) {
    double filled = (double)inside / (double)ost_volume_voxel_count(volume);
    if (filled > 0.9) { // a tube fills 79% of its box
        return ost_bad_file(
            error, volume->path,
            "the lumen fills %.0f%% of the volume, so it is a solid block or an inverted mask; "
            "the background must be 0",
            100 * filled);
    }
    if (count > OST_MAX_MASK_VOXELS) {
        return ost_bad_file(error, volume->path,
                            "the lumen is too large: %" PRId64
                            " voxels, where the limit is %d; keep only the "
                            "coronary arteries and the aortic root",
                            count, OST_MAX_MASK_VOXELS);
    }
    return OST_OK;
}

void ost_mask_remark_on_scale(ost_run *run, double highest, double scale) {
    ost_remark_add(run, OST_NOTE, "probability_mask",
                   "The values were read as probabilities from 0 to %g, with the wall at %g.", scale,
                   scale / 2);
    if (highest < 0.9 * scale) {
        ost_remark_add(
            run, OST_WARNING, "low_probabilities",
            "The highest value is only %.3g of %g, so a wall at half of that scale may make the vessels "
            "too narrow. Threshold the mask yourself if so.",
            highest, scale);
    }
}

// Sets the scale, and the floor below which probabilities are dropped.
static ost_status check_probabilities(ost_run *run, const ost_volume *volume, const ost_census *census,
                                      ost_choice *choice, double *scale) {
    OST_TRY(find_full_scale(volume, census, scale, run->error));
    if (choice->label_count > 0) {
        return ost_bad_file(run->error, volume->path,
                            "it holds probabilities, not labels; leave out --label");
    }
    ost_mask_remark_on_scale(run, census->highest, *scale);
    // A haze over the background would keep the whole volume, so the floor rises until it is gone.
    int64_t inside = ost_census_count_from(census, *scale / 2);
    choice->least = OST_WHOLE_TOLERANCE * *scale;
    while (ost_census_count_from(census, choice->least) > 20 * inside && choice->least < 0.1 * *scale) {
        choice->least *= 2;
    }
    return ost_mask_check_amount(volume, inside, ost_census_count_from(census, choice->least), run->error);
}

ost_status ost_mask_find_lumen(ost_run *run, ost_arena *arena, const ost_volume *volume, ost_scan *scan) {
    ost_choice choice = {.least = OST_WHOLE_TOLERANCE, .capacity = FIRST_CAPACITY};
    OST_TRY(ost_mask_parse_labels(run, volume, &choice));
    OST_TRY(ost_mask_scan(run, arena, volume, &choice, scan));
    ost_census *census = &scan->census;
    if (census->tally_count == 0) {
        return ost_bad_file(run->error, volume->path,
                            "the mask is empty: every voxel is 0; segment the lumen");
    }

    double scale = 0; // stays 0 for labels
    if (is_graded(volume, census, choice.label_count > 0)) {
        OST_TRY(check_probabilities(run, volume, census, &choice, &scale));
    } else {
        OST_TRY(check_labels(run, volume, &choice, census));
        OST_TRY(ost_mask_check_amount(volume, scan->chosen_count, scan->chosen_count, run->error));
    }
    if (scan->chosen_count > scan->sample_count) {
        ost_arena_drop(arena, scan->samples);
        choice.capacity = OST_MAX_MASK_VOXELS;
        OST_TRY(ost_mask_scan(run, arena, volume, &choice, scan));
    }

    int kept = 0;
    for (int i = 0; i < scan->sample_count; i++) {
        ost_sample sample = scan->samples[i];
        if (scale == 0 || sample.value >= choice.least) {
            sample.value = scale == 0 ? 1 : (float)ost_min(sample.value / scale, 1);
            scan->samples[kept++] = sample;
        }
    }
    scan->sample_count = kept;
    return OST_OK;
}
