// Many patients' inputs, listed from folders and manifests. docs/datasets.md gives the layouts.
#ifndef OST_STUDY_CASES_H
#define OST_STUDY_CASES_H

#include "base/run.h"

typedef enum ost_case_file {
    OST_CASE_ANATOMY,
    OST_CASE_IMAGE,
    OST_CASE_PRESSURES,
    OST_CASE_FILES
} ost_case_file;

typedef struct ost_case_setting {
    const char *name, *value; // as ost_options_set takes them
} ost_case_setting;

typedef struct ost_case {
    const char *name;                  // unique in any letter case, and safe as a folder's
    const char *paths[OST_CASE_FILES]; // NULL where it has none
    const char *patient, *split;       // as a manifest states them, or NULL
    int setting_count;
    ost_case_setting *settings; // [setting_count]
    const char *problem;        // why it cannot be run, or NULL
} ost_case;

typedef struct ost_cases {
    int count;
    ost_case *at; // [count], by name
} ost_cases;

// Each path is a folder, a manifest or one anatomy. A manifest may set the options that `command` uses. A
// fault that concerns one case becomes its `problem`. The run's arena owns the list.
ost_status ost_cases_list(ost_run *run, const char *const *paths, int path_count, ost_command command,
                          ost_cases *cases);

// Sets the case's own values in `options`.
ost_status ost_case_options(const ost_case *one, ost_options *options, ost_error *error);

// The parts of ost_cases_list. A case's name may still be a path, of which the last part is kept if it can
// be.
ost_status ost_cases_in_folder(ost_run *run, const char *folder, ost_cases *cases);
ost_status ost_cases_in_manifest(ost_run *run, const char *path, ost_command command, ost_cases *cases);

// What is left of a path without its suffix and the words that only tell its role: "a/7.label.nii" gives
// "a/7". Sets *role if a word tells it.
const char *ost_case_key(ost_arena *arena, const char *path, ost_case_file *role);

#endif
