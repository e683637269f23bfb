// A table with a row for each case: its files, and any options of its own.
#include "io/table.h"
#include "io/text.h"
#include "study/cases.h"
#include "study/option_table.h"

#include <string.h>

// The first three are in the order of ost_case_file.
enum { NAME = OST_CASE_FILES, PATIENT, SPLIT, FIXED_COLUMNS };

static const char *const spellings[FIXED_COLUMNS][4] = {{"mask"},
                                                        {"image", "ct", "img"},
                                                        {"pressures", "pressure"},
                                                        {"case", "name", "id"},
                                                        {"patient", "patient_id"},
                                                        {"split"}};

typedef struct manifest {
    ost_arena *arena;
    const char *path;
    ost_table *table;
    int fixed[FIXED_COLUMNS];   // the column of each, or -1
    const ost_option **options; // [column_count]: what each column sets, or NULL
} manifest;

static const ost_option *option_in(const ost_table *table, int column, ost_command command) {
    const char *heading = ost_table_name(table, column), *ignored = " _-()[]/#";
    heading = ost_same_text(heading, "hematocrit") ? "haematocrit" : heading;
    for (const ost_option *option = ost_option_table; option < ost_option_table + ost_option_count;
         option++) {
        bool is_for_all = option->offset == offsetof(ost_options, labels) ||
                          option->offset == offsetof(ost_options, seed) ||
                          option->offset == offsetof(ost_options, threads);
        if (option->info.commands & command && !is_for_all &&
            (ost_same_text_ignoring(heading, option->info.name, ignored) ||
             ost_same_text_ignoring(heading, option->info.key, ignored))) {
            return option;
        }
    }
    return NULL;
}

static void find_columns(ost_run *run, manifest *m, ost_command command) {
    char unknown[200] = "";
    for (int f = 0; f < FIXED_COLUMNS; f++) {
        m->fixed[f] = -1;
        for (const char *const *name = spellings[f]; *name && m->fixed[f] < 0; name++) {
            m->fixed[f] = ost_table_column(m->table, *name);
        }
    }
    for (int column = 0; column < ost_table_column_count(m->table); column++) {
        bool is_fixed = false;
        for (int f = 0; f < FIXED_COLUMNS; f++) {
            is_fixed |= m->fixed[f] == column;
        }
        const char *heading = ost_table_name(m->table, column);
        m->options[column] = is_fixed ? NULL : option_in(m->table, column, command);
        if (!is_fixed && !m->options[column] && *heading) {
            ost_text_append(unknown, sizeof unknown, "%s\"%s\"", *unknown ? ", " : "", heading);
        }
    }
    if (*unknown) {
        ost_remark_add(run, OST_WARNING, "columns_ignored",
                       "These columns of the manifest name no option, and were ignored: %s.", unknown);
    }
}

// From the manifest's own folder, with either slash.
static const char *path_from(const manifest *m, const char *text) {
    const char *slash = strrchr(m->path, '/');
    char *path = ost_arena_format(m->arena, "%.*s%s", slash && *text != '/' ? (int)(slash + 1 - m->path) : 0,
                                  m->path, text);
    for (char *c = path ? path + strlen(path) - strlen(text) : NULL; c && *c; c++) {
        *c = (char)(*c == '\\' ? '/' : *c);
    }
    return path;
}

static ost_status add_setting(const manifest *m, int row, int column, ost_case *one, ost_error *error) {
    const ost_option *option = m->options[column];
    const char *text = ost_table_text(m->table, row, column), *name = option->info.name;
    bool is_list = option->kind == OST_OPTION_POSITIONS || option->kind == OST_OPTION_STENTS;
    if (option->kind <= OST_OPTION_INTEGER && !ost_same_text(text, "auto")) {
        double value;
        OST_TRY(ost_table_number(m->table, row, column, &value, error));
        text = ost_arena_format(m->arena, "%.15g", value);
    } else if (strcmp(option->info.value, "FILE") == 0 ||
               (is_list && (strstr(text, ".json") || strstr(text, ".fcsv")))) {
        text = path_from(m, text);
        is_list = false;
    }
    for (size_t length; text && *text; text += length + (text[length] != '\0')) {
        length = strcspn(text, is_list ? ";" : "");
        const char *value = ost_arena_format(m->arena, "%.*s", (int)length, text);
        OST_APPEND(m->arena, one->settings, one->setting_count, (ost_case_setting){name, value});
    }
    return OST_OK;
}

static const char *cell(const manifest *m, int row, int fixed) {
    const char *text = ost_table_text(m->table, row, m->fixed[fixed]);
    return *text ? text : NULL;
}

static ost_case read_row(const manifest *m, int row) {
    ost_case one = {cell(m, row, NAME), .patient = cell(m, row, PATIENT), .split = cell(m, row, SPLIT)};
    for (int f = 0; f < OST_CASE_FILES; f++) {
        one.paths[f] = cell(m, row, f) ? path_from(m, cell(m, row, f)) : NULL;
    }
    ost_case_file role;
    if (!one.paths[OST_CASE_ANATOMY]) {
        one.name = one.name ? one.name : ost_arena_format(m->arena, "line%d", ost_table_line(m->table, row));
        one.problem = "its cell in the column \"mask\" is empty";
    } else if (!one.name) {
        one.name = ost_case_key(m->arena, one.paths[OST_CASE_ANATOMY], &role);
    }
    for (int column = 0; column < ost_table_column_count(m->table); column++) {
        ost_error cause;
        if (m->options[column] && *ost_table_text(m->table, row, column) &&
            add_setting(m, row, column, &one, &cause) != OST_OK) {
            one.problem = ost_arena_format(m->arena, "%s", cause.message);
        }
    }
    return one;
}

ost_status ost_cases_in_manifest(ost_run *run, const char *path, ost_command command, ost_cases *cases) {
    manifest m = {.arena = run->arena, .path = path};
    OST_TRY(ost_table_read(run->arena, path, spellings[OST_CASE_ANATOMY], &m.table, run->error));
    m.options = OST_NEW(run->arena, const ost_option *, ost_table_column_count(m.table));
    OST_CHECK_MEMORY(run->arena, run->error);
    find_columns(run, &m, command);
    for (int row = 0; row < ost_table_row_count(m.table); row++) {
        ost_case one = read_row(&m, row);
        OST_APPEND(run->arena, cases->at, cases->count, one);
    }
    return OST_OK;
}
