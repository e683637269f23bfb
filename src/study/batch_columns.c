// A manifest's other columns, joined to the lesions as `evaluate` would join them. A value is about the row's
// lesion, or else its vessel, or else the whole case; but a measurement belongs to one lesion only.
#include "io/text.h"
#include "report/lesion_table.h"
#include "stats/cohort/cells.h"
#include "study/batch.h"

#include <string.h>

#define PUNCTUATION " _-()[]/#."

static bool is_measurement(const char *title) {
    bool is_listed =
        strcasestr(title, "ffr") || ost_is_listed("measured\ninvasive\npd/pa\npdpa\npd_pa", title);
    for (size_t length; *title && !is_listed; title += length + (title[length] != '\0')) {
        length = strcspn(title, PUNCTUATION);
        is_listed = length == 3 && (ost_starts_with(title, "ifr") || ost_starts_with(title, "rfr"));
    }
    return is_listed;
}

// A title must not pass for one of Ostium's own columns, in which FFR is the simulated one.
static const char *title_of(ost_arena *arena, const char *title) {
    char stem[OST_MAX_NAME];
    snprintf(stem, sizeof stem, "%.*s", (int)strcspn(title, "(["), title);
    for (const char *const *own = ost_lesion_columns; *own; own++) {
        if (ost_same_text_ignoring(title, *own, PUNCTUATION) ||
            ost_same_text_ignoring(stem, *own, PUNCTUATION)) {
            return ost_arena_format(arena, strcmp(*own, "ffr") == 0 ? "measured_%s" : "manifest_%s", title);
        }
    }
    return title;
}

// A decimal comma or a sign makes a cell a number; the others stay as they were typed.
static json_t *value_of(const ost_table *table, const char *text) {
    double number;
    return strpbrk(text, ",+-") && !ost_table_parse(table, text, &number) ? json_real(number)
                                                                          : ost_json_text(text);
}

static const char *text_in(const json_t *row, const char *key) {
    return json_string_value(json_object_get(row, key));
}

// "LAD-2", or vessel "LAD" and lesion "2", or the vessel alone, or neither.
static bool is_about(const json_t *row, const char *vessel, const char *lesion) {
    const char *id = text_in(row, "lesion");
    const bool is_numbered = !lesion[strspn(lesion, "0123456789")];
    if (*lesion && !ost_same_text_ignoring(is_numbered ? strrchr(id, '-') : id, lesion, PUNCTUATION)) {
        return false;
    }
    return !*vessel || !is_numbered ||
           ost_same_text(ost_key_of_category(vessel).text, ost_key_of_category(text_in(row, "vessel")).text);
}

// The lesion with a wire, or else the most distal, since a wire is taken past all the disease. NULL if there
// is none, or if that leaves lesions of several vessels.
static json_t *measured_lesion(const json_t *rows, const char *vessel, const char *lesion) {
    for (int needs_wire = 1; needs_wire >= 0; needs_wire--) {
        json_t *found = NULL, *row;
        size_t index;
        json_array_foreach(rows, index, row) {
            if (!is_about(row, vessel, lesion) || (needs_wire && !json_object_get(row, "wire_distance_mm"))) {
                continue;
            }
            if (found && strcmp(text_in(found, "vessel"), text_in(row, "vessel")) != 0) {
                return NULL;
            }
            found = row;
        }
        if (found) {
            return found;
        }
    }
    return NULL;
}

// Returns false if a measurement found no lesion of its own.
static bool carry_row(const ost_case_rows *given, int line, json_t *rows, json_t *columns) {
    OST_SCRATCH(scratch);
    const ost_table *table = given->table;
    const char *vessel = ost_cell_text((ost_table_cell){table, line, given->vessel}),
               *lesion = ost_cell_text((ost_table_cell){table, line, given->lesion});
    json_t *measured = measured_lesion(rows, vessel, lesion), *row;
    bool is_placed = true;
    for (int c = 0; c < given->carried_count; c++) {
        json_auto_t *name = ost_json_text(title_of(scratch, ost_table_name(table, given->carried[c])));
        const char *title = json_string_value(name),
                   *text = ost_cell_text((ost_table_cell){table, line, given->carried[c]});
        json_object_set_new(columns, title, json_true());
        if (!*text || !title) {
            continue;
        }
        if (is_measurement(title)) {
            const bool is_free = measured && !json_object_get(measured, title);
            is_placed &= is_free && json_object_set_new(measured, title, value_of(table, text)) == 0;
            continue;
        }
        size_t index;
        json_array_foreach(rows, index, row) {
            if (is_about(row, vessel, lesion)) {
                json_object_set_new(row, title, value_of(table, text));
            }
        }
    }
    return is_placed;
}

void ost_batch_carry(const ost_case *one, json_t *rows, json_t *columns, json_t *warnings) {
    for (size_t r = 0; one->patient && r < json_array_size(rows); r++) {
        json_object_set_new(columns, "patient", json_true());
        json_object_set_new(json_array_get(rows, r), "patient", ost_json_text(one->patient));
    }
    for (int r = 0; r < one->rows.count; r++) {
        if (!carry_row(&one->rows, one->rows.at[r], rows, columns)) {
            json_array_append_new(
                warnings,
                json_pack("{ss so}", "code", "measurement_unplaced", "message",
                          json_sprintf(
                              "The measurement on line %d of the manifest has no lesion of its own, so it is "
                              "not in the table. Name its vessel or lesion there, or mark the lesion in the "
                              "report.",
                              ost_table_line(one->rows.table, one->rows.at[r]))));
        }
    }
}
