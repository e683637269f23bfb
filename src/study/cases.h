// Many patients' inputs, listed from folders and manifests. docs/datasets.md and docs/cohorts.md give the
// layouts.
#ifndef OST_STUDY_CASES_H
#define OST_STUDY_CASES_H

#include "base/run.h"
#include "io/table.h"

#include <jansson.h>

typedef enum ost_case_file {
    OST_CASE_ANATOMY,
    OST_CASE_IMAGE,
    OST_CASE_PRESSURES,
    OST_CASE_FILES
} ost_case_file;

typedef struct ost_case_setting {
    const char *name, *value; // as ost_options_set takes them
    bool is_path;
} ost_case_setting;

// A case's rows in a manifest.
typedef struct ost_case_rows {
    const ost_table *table;
    int vessel, lesion; // the columns that say what a row is about, or -1
    int count, carried_count;
    int *at;      // [count]
    int *carried; // [carried_count]: the columns that a batch copies into its results
} ost_case_rows;

typedef struct ost_case {
    const char *name;                  // unique in any letter case, and safe as a folder's
    const char *paths[OST_CASE_FILES]; // NULL where it has none
    const char *patient, *split;       // as a manifest states them, or NULL
    int setting_count;
    ost_case_setting *settings;    // [setting_count]
    const char *problem;           // why it cannot be run, or NULL
    const char *label, *listed_as; // its name and its input as a manifest states them, or NULL
    ost_case_rows rows;

    // In a batch
    bool is_angiograms, has_unused_image;
    bool is_coded;    // its name says nothing of its paths
    bool hides_paths; // from messages
    bool is_excluded;
    const char *corrections_path;        // as a manifest states it, or NULL
    const struct ost_corrections *edits; // without the verdict; NULL if there are none
} ost_case;

// What tables call it.
static inline const char *ost_case_label(const ost_case *one) {
    return one->label ? one->label : one->name;
}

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

// Takes the case's paths, which may hold a patient's name, out of a message. `folder` is its results', or
// NULL.
void ost_case_scrub(const ost_case *one, const char *folder, ost_error *error);

// In a run's settings, withholds the paths of files that are kept in a patient's own folder.
void ost_settings_scrub(json_t *settings);

// Whether a search for inputs leaves this out: it is hidden, or holds results.
bool ost_is_passed_over(const char *path, bool is_folder);

bool ost_option_names_file(const ost_option_info *option);

// The parts of ost_cases_list. A case's name may still be a path, of which the last part is kept if it can
// be.
ost_status ost_cases_in_folder(ost_run *run, const char *folder, ost_command command, ost_cases *cases);
ost_status ost_cases_in_manifest(ost_run *run, const char *path, ost_command command, ost_cases *cases);

// Adds the folder's DICOM studies and angiograms. Those of the cases from `first` on that belong to one get a
// code.
ost_status ost_cases_add_dicom(ost_run *run, const char *folder, int first, ost_cases *cases);

// For a case that was named by its path: tells angiograms, and gives DICOM a code unless it has a label.
void ost_case_identify(ost_arena *arena, ost_case *one);

// Whether the name is that of a volume or a surface.
bool ost_has_case_suffix(const char *path);

// What is left of a path without its suffix and the words that only tell its role: "a/7.label.nii" gives
// "a/7". Sets *role if a word tells it.
const char *ost_case_key(ost_arena *arena, const char *path, ost_case_file *role);

#endif
