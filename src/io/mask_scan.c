#include "io/mask_scan.h"

#include <float.h>
#include <string.h>

enum {
    SLAB_SIZE = 1 << 18, // bytes: stays in the second-level cache between decoding and scanning
    BLOCK_SIZE = 256,    // bytes tested for zero at once
    SLOT_BITS = 10,
    PROGRESS_STEP = 1 << 26,
};

typedef struct scanner {
    const ost_volume *volume;
    const ost_choice *choice;
    ost_arena *arena;
    ost_scan *scan;
    bool zero_is_background;       // not so under an intercept
    int16_t slots[1 << SLOT_BITS]; // a hash table of tally numbers, counted from 1
    ost_label previous;
    uint32_t previous_voxel;
} scanner;

static uint32_t float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static int bin_of(double positive) {
    return (int)(float_bits((float)positive) >> 18);
}

int64_t ost_census_count_from(const ost_census *census, double value) {
    int64_t count = 0;
    for (int bin = bin_of(value); bin < OST_CENSUS_BINS; bin++) {
        count += census->bins[bin];
    }
    return count;
}

// NULL once the tallies are full.
static ost_tally *tally_of(scanner *s, ost_label label) {
    ost_census *census = &s->scan->census;
    uint32_t slot =
        (float_bits((float)label.value) + (uint32_t)label.layer) * 0x9e3779b1U >> (32 - SLOT_BITS);
    for (; s->slots[slot]; slot = (slot + 1) % (1U << SLOT_BITS)) {
        if (ost_same_label(census->tallies[s->slots[slot] - 1].label, label)) {
            return &census->tallies[s->slots[slot] - 1];
        }
    }
    if (census->tally_count == OST_MAX_LABELS) {
        census->has_many_values = true;
        return NULL;
    }
    s->slots[slot] = (int16_t)(census->tally_count + 1);
    census->tallies[census->tally_count].label = label;
    return &census->tallies[census->tally_count++];
}

static bool is_chosen(const ost_choice *choice, ost_label label) {
    for (int i = 0; i < choice->label_count; i++) {
        if (ost_same_label(choice->labels[i], label)) {
            return true;
        }
    }
    return choice->label_count == 0;
}

// Takes in `count` equal values that start at position `first` in the file.
static void add_run(scanner *s, uint32_t first, uint32_t count, double value) {
    const ost_volume *volume = s->volume;
    ost_scan *scan = s->scan;
    ost_census *census = &scan->census;
    value = ost_clamp(value, -FLT_MAX, FLT_MAX);
    double whole = rint(value);
    bool is_whole = fabs(value - whole) < OST_WHOLE_TOLERANCE;
    ost_label label = {.value = is_whole ? whole : value};
    uint32_t voxel = first;
    if (volume->layer_count > 1) {
        uint32_t inner =
            volume->layers_are_slowest ? ost_volume_voxel_count(volume) : (uint32_t)volume->layer_count;
        label.layer = (int)(volume->layers_are_slowest ? first / inner : first % inner);
        voxel = volume->layers_are_slowest ? first % inner : first / inner;
    }

    census->has_fractions |= !is_whole;
    census->lowest = ost_min(census->lowest, label.value);
    census->highest = ost_max(census->highest, label.value);
    if (label.value > 0) {
        census->bins[bin_of(label.value)] += count;
    }
    ost_tally *tally = census->has_many_values ? NULL : tally_of(s, label);
    if (tally) {
        tally->count += count;
        tally->repeats += count - 1 + (voxel == s->previous_voxel + 1 && ost_same_label(label, s->previous));
        s->previous = label;
        s->previous_voxel = voxel + count - 1;
    }

    if (is_chosen(s->choice, label)) {
        scan->chosen_count += count;
        for (uint32_t i = 0; i < count && scan->sample_count < s->choice->capacity; i++) {
            OST_APPEND(s->arena, scan->samples, scan->sample_count,
                       (ost_sample){voxel + i, (float)label.value});
        }
    }
}

static void scan_block(scanner *s, const char *bytes, uint32_t count, uint32_t first) {
    const ost_volume *volume = s->volume;
    double values[BLOCK_SIZE];
    ost_scalars_decode(volume->type, volume->big_endian, bytes, count, values);
    double slope = volume->slope, intercept = volume->intercept, least = s->choice->least;
    for (uint32_t i = 0; i < count; i++) {
        double value = slope * values[i] + intercept;
        if (fabs(value) >= least) { // false for NaN
            uint32_t start = i;
            while (i + 1 < count && values[i + 1] == values[start] && volume->layer_count == 1) {
                i++;
            }
            add_run(s, first + start, i + 1 - start, value);
        }
    }
}

static bool block_is_zero(const char *bytes) {
    typedef uint64_t lanes __attribute__((vector_size(16), aligned(1), may_alias));
    lanes any = {0};
    for (size_t i = 0; i < BLOCK_SIZE / sizeof any; i++) {
        any |= ((const lanes *)bytes)[i];
    }
    return (any[0] | any[1]) == 0;
}

// `position` counts bytes from the first value.
static void scan_slab(scanner *s, const char *slab, size_t size, uint64_t position) {
    size_t item_size = ost_scalar_size(s->volume->type);
    for (size_t at = 0; at < size; at += BLOCK_SIZE) {
        size_t length = size - at < BLOCK_SIZE ? size - at : BLOCK_SIZE;
        if (length < BLOCK_SIZE || !s->zero_is_background || !block_is_zero(slab + at)) {
            scan_block(s, slab + at, (uint32_t)(length / item_size), (uint32_t)((position + at) / item_size));
        }
    }
}

ost_status ost_mask_scan(ost_run *run, ost_arena *arena, const ost_volume *volume, const ost_choice *choice,
                         ost_scan *scan) {
    *scan = (ost_scan){.census = {.lowest = INFINITY, .highest = -INFINITY}};
    scanner s = {.volume = volume,
                 .choice = choice,
                 .arena = arena,
                 .scan = scan,
                 .zero_is_background = fabs(volume->intercept) < choice->least};
    OST_SCRATCH(scratch);
    char *slab = OST_NEW(scratch, char, SLAB_SIZE);
    OST_CHECK_MEMORY(scratch, run->error);
    OST_STREAM(stream);
    OST_TRY(ost_volume_open_data(volume, &stream, run->error));
    uint64_t total = ost_volume_byte_count(volume);
    size_t item_size = ost_scalar_size(volume->type);
    for (uint64_t position = 0, next_report = 0; position < total;) {
        if (position >= next_report) {
            OST_TRY(ost_run_progress(run, "reading the mask", (double)position / (double)total));
            next_report = position + PROGRESS_STEP;
        }
        size_t wanted = SLAB_SIZE;
        if (s.zero_is_background) {
            uint64_t passed;
            OST_TRY(ost_stream_pass_zeros(stream, item_size, total - position, &passed, &wanted));
            position += passed;
            wanted = wanted < SLAB_SIZE ? wanted / BLOCK_SIZE * BLOCK_SIZE + BLOCK_SIZE : SLAB_SIZE;
        }
        wanted = total - position < wanted ? total - position : wanted;
        OST_TRY(ost_volume_read_data(volume, stream, position, slab, wanted, run->error));
        scan_slab(&s, slab, wanted, position);
        position += wanted;
        OST_CHECK_MEMORY(arena, run->error);
        if (ost_census_is_hopeless(&scan->census)) {
            return OST_OK;
        }
    }
    return ost_volume_check_end(volume, stream, run->error);
}
