// What a user says of the views: docs/angio.md describes the file.
#ifndef OST_IMAGING_ANGIO_HINTS_H
#define OST_IMAGING_ANGIO_HINTS_H

#include "anatomy/tree.h"

enum { OST_HINTS_VERSION = 1, OST_MOST_VIEWS = 32, OST_MOST_HINTS = 32 };

typedef enum ost_hint_kind { OST_HINT_OSTIUM, OST_HINT_LANDMARK, OST_HINT_END } ost_hint_kind;

typedef struct ost_hint {
    ost_hint_kind kind;
    bool is_in[OST_MOST_VIEWS];
    ost_vec3 pixel[OST_MOST_VIEWS]; // of the file's frame
} ost_hint;

// A physician's reading of a lesion. A number that is not given is NaN.
typedef struct ost_reading {
    char name[48]; // of a lesion, or with `distance_mm`, of a vessel
    double distance_mm, length_mm, mld_mm, stenosis_pct;
} ost_reading;

typedef struct ost_hints {
    int frame[OST_MOST_VIEWS];         // from 1; 0 if not given
    char checksum[OST_MOST_VIEWS][80]; // of the file that they were made on, or ""
    int point_count, reading_count;
    ost_hint points[OST_MOST_HINTS];
    ost_reading readings[OST_MOST_HINTS];
} ost_hints;

ost_status ost_hints_read(const char *path, int view_count, ost_hints *hints, ost_error *error);

// Gives each lesion that a physician has read their MLD, and by equation 8 of the angiography paper, the
// reference diameter that their percent stenosis implies.
ost_status ost_readings_apply(ost_run *run, const ost_hints *hints, ost_tree *tree);

#endif
