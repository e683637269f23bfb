#include "study/cases.h"

#include "io/file.h"
#include "io/format.h"
#include "io/input.h"
#include "io/table.h"
#include "io/text.h"
#include "stats/cohort/cells.h"
#include "study/shared_folder.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_NAME = 120 };

ost_status ost_case_options(const ost_case *one, ost_options *options, ost_error *error) {
    for (int s = 0; s < one->setting_count; s++) {
        options->ostia.count = strcmp(one->settings[s].name, "ostium") == 0 ? 0 : options->ostia.count;
        options->stents.count = strcmp(one->settings[s].name, "stent") == 0 ? 0 : options->stents.count;
    }
    for (int s = 0; s < one->setting_count; s++) {
        OST_TRY(ost_options_set(options, one->settings[s].name, one->settings[s].value, error));
    }
    return OST_OK;
}

bool ost_option_names_file(const ost_option_info *option) {
    return ost_is_listed("FILE\nIMAGE\nMODEL\nTABLE", option->value);
}

bool ost_is_passed_over(const char *path, bool is_folder) {
    char mark[OST_MAX_TEXT];
    snprintf(mark, sizeof mark, "%s/" OST_LOCK_NAME, path);
    return basename(path)[0] == '.' || (is_folder && access(mark, F_OK) == 0);
}

// Only where the text stands as a whole path, or as a path's start: a folder may be called "1" or "a".
static void replace(ost_error *error, const char *path, size_t length, const char *words) {
    const ost_error before = *error;
    char *out = error->message, *const end = out + sizeof error->message - 1;
    for (const char *in = before.message; *in && out < end;) {
        if (length > 0 && (in == before.message || in[-1] == ' ') && strncmp(in, path, length) == 0 &&
            (path[length - 1] == '/' ||
             strchr(memchr(path, '/', length) || length > 4 ? " /:;,." : "/:", in[length]))) {
            out = stpncpy(out, words, (size_t)(end - out));
            in += length;
        } else {
            *out++ = *in++;
        }
    }
    *out = '\0';
}

void ost_case_scrub(const ost_case *one, const char *folder, ost_error *error) {
    if (!one->hides_paths) {
        return;
    }
    replace(error, folder, folder ? strlen(folder) : 0, "its folder");
    for (int s = 0; s < one->setting_count; s++) {
        const ost_case_setting *setting = &one->settings[s];
        char words[OST_MAX_NAME];
        snprintf(words, sizeof words, "its --%s", setting->name);
        replace(error, setting->value, setting->is_path ? strlen(setting->value) : 0, words);
    }
    replace(error, one->corrections_path, one->corrections_path ? strlen(one->corrections_path) : 0,
            "that file");
    for (int step = 0; step < 2 * OST_CASE_FILES; step++) { // then the folders, for a header's data file
        const char *path = one->paths[step % OST_CASE_FILES];
        if (path && step < OST_CASE_FILES) {
            replace(error, path, strlen(path) - ost_has_suffix(path, "/"), step ? "its image" : "the input");
        } else if (path) {
            replace(error, path, (size_t)(basename(path) - path), "");
        }
    }
}

void ost_settings_scrub(json_t *settings) {
    static const char *const keys[] = {"ct", "compare", "corrections", "hints", "geometry"};
    for (int k = 0; k < OST_COUNT_OF(keys); k++) {
        const char *path = json_string_value(json_object_get(settings, keys[k]));
        if (path && *path) {
            json_object_set_new(settings, keys[k],
                                json_string(ost_is_dicom(path) ? ost_input_name(path) : "(path withheld)"));
        }
    }
}

static bool is_centerline_table(const char *path) {
    static const char *const columns[] = {"parent", "x_mm", NULL};
    OST_SCRATCH(scratch);
    ost_table *table;
    return ost_table_read(scratch, path, columns, &table, NULL) == OST_OK;
}

static ost_status add_path(ost_run *run, const char *path, ost_command command, ost_cases *cases) {
    struct stat facts;
    if (stat(path, &facts) == 0 && S_ISDIR(facts.st_mode)) {
        return ost_cases_in_folder(run, path, command, cases);
    }
    if (ost_has_suffix(path, ".xlsx") || ost_has_suffix(path, ".xls")) {
        return ost_bad_file(run->error, path, "a workbook is not read; save the manifest as \"CSV UTF-8\"");
    }
    ost_input_kind kind;
    ost_status status = ost_input_kind_of(path, &kind, run->error);
    OST_TRY(access(path, F_OK) == 0 && ost_has_case_suffix(path) ? OST_OK : status); // it then fails alone
    if (status == OST_OK && kind == OST_INPUT_TABLE && !is_centerline_table(path)) {
        return ost_cases_in_manifest(run, path, command, cases);
    }
    ost_case_file role;
    ost_case one = {ost_case_key(run->arena, path, &role), .paths = {path}};
    ost_case_identify(run->arena, &one);
    OST_APPEND(run->arena, cases->at, cases->count, one);
    return OST_OK;
}

// The last `parts` of a path, in letters that are safe in a folder's name and in a spreadsheet's cell.
static const char *name_from(ost_arena *arena, const char *key, int parts) {
    const char *start = key + strlen(key);
    while (start > key && (start[-1] != '/' || --parts > 0)) {
        start--;
    }
    start += strspn(start, "/.-");
    char *name = ost_arena_format(arena, "%s", *start ? start : "case");
    for (char *c = name; c && *c; c++) {
        bool is_plain = (ost_lower(*c) >= 'a' && ost_lower(*c) <= 'z') || (*c >= '0' && *c <= '9');
        *c = (char)(is_plain || *c & 0x80 || *c == '-' || *c == '.' ? *c : '_');
    }
    return name;
}

typedef struct naming {
    ost_case one;
    const char *key;
} naming;

static int by_letters(const void *a, const void *b) {
    return strcasecmp(((const naming *)a)->one.name, ((const naming *)b)->one.name);
}

static int by_number(const void *a, const void *b) {
    return strverscmp(((const ost_case *)a)->name, ((const ost_case *)b)->name);
}

// Cases that would share a name take in more of their paths.
static ost_status name_cases(ost_run *run, ost_cases *cases) {
    OST_SCRATCH(scratch);
    naming *all = OST_NEW(scratch, naming, cases->count);
    OST_CHECK_MEMORY(scratch, run->error);
    for (int c = 0; c < cases->count; c++) {
        all[c] = (naming){cases->at[c], cases->at[c].name};
        all[c].one.name = name_from(run->arena, all[c].key, 1);
    }
    for (int parts = 2, clash = 1; clash; parts++) {
        OST_CHECK_MEMORY(run->arena, run->error);
        qsort(all, (size_t)cases->count, sizeof *all, by_letters);
        clash = 0;
        for (int first = 0, end = 0; first < cases->count; first = end) {
            while (end < cases->count && by_letters(&all[first], &all[end]) == 0) {
                end++;
            }
            if (end - first > 1 && parts > 4) {
                return ost_fail(run->error, OST_BAD_INPUT,
                                "two cases are called %s; list each once, or tell them apart in a manifest's "
                                "column \"case\"",
                                all[first].one.name);
            }
            for (int c = first; c < end && end - first > 1; c++, clash++) {
                all[c].one.name = name_from(run->arena, all[c].key, parts);
            }
        }
    }
    for (int c = 0; c < cases->count; c++) {
        cases->at[c] = all[c].one;
        if (strlen(all[c].one.name) > LONGEST_NAME) {
            cases->at[c].problem =
                "its name is over 120 characters; give a shorter one in a manifest's column \"case\"";
        }
    }
    qsort(cases->at, (size_t)cases->count, sizeof *cases->at, by_number);
    return OST_OK;
}

ost_status ost_cases_list(ost_run *run, const char *const *paths, int path_count, ost_command command,
                          ost_cases *cases) {
    *cases = (ost_cases){0};
    for (int p = 0; p < path_count; p++) {
        int before = cases->count;
        OST_TRY(add_path(run, paths[p], command, cases));
        OST_CHECK_MEMORY(run->arena, run->error);
        if (cases->count == before) {
            return ost_bad_file(
                run->error, paths[p],
                "it holds no case; name masks like 7.label.nii.gz or 7/mask.nrrd, or list them in "
                "a manifest's column \"mask\"");
        }
    }
    for (int c = 0; c < cases->count; c++) {
        const char *const *own = cases->at[c].paths;
        cases->at[c].hides_paths = command == OST_COMMAND_BATCH || cases->at[c].is_coded ||
                                   (own[OST_CASE_IMAGE] && ost_is_dicom(own[OST_CASE_IMAGE]));
    }
    return name_cases(run, cases);
}
