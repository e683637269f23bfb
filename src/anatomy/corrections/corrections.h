// What a reviewer changes in one case, and says of it. docs/corrections.md describes the file.
//
// Edits name places by position, so that they outlast a change in the vessels' names or the points' numbers.
#ifndef OST_ANATOMY_CORRECTIONS_H
#define OST_ANATOMY_CORRECTIONS_H

#include "anatomy/tree.h"
#include "io/json.h"

enum { OST_CORRECTIONS_VERSION = 1, OST_MOST_EDITS = 100 };

typedef enum ost_edit_kind {
    OST_EDIT_OSTIUM,
    OST_EDIT_CUT,
    OST_EDIT_BRIDGE,
    OST_EDIT_RENAME,
    OST_EDIT_LESION,
    OST_EDIT_NO_LESION,
    OST_EDIT_WIRE,
    OST_EDIT_KINDS
} ost_edit_kind;

typedef struct ost_edit {
    ost_edit_kind kind;
    int number;         // in the file, from 1
    ost_vec3 at, to;    // `to` is the far end of a bridge or a lesion
    char name[13];      // of a rename
    double diameter_mm; // of a bridge; 0 for that of the vessel
} ost_edit;

typedef enum ost_review { OST_REVIEW_NONE, OST_REVIEW_ACCEPT, OST_REVIEW_EXCLUDE } ost_review;

typedef struct ost_corrections {
    int count;
    ost_edit *edits; // [count]
    bool has_edits;  // the file lists them, even if as none
    ost_review verdict;
    const char *reason, *input, *saved; // "" if not given; `input` is a checksum, and `saved` an ISO time
} ost_corrections;

// `arena` owns the edits and texts.
ost_status ost_corrections_read(ost_arena *arena, const char *path, ost_corrections *corrections,
                                ost_error *error);

// As the file has them. NULL without memory.
json_t *ost_corrections_json(const ost_corrections *corrections);

// The run's next edit of that kind after `edit`, which is NULL at first; or NULL.
const ost_edit *ost_next_edit(const ost_run *run, ost_edit_kind kind, const ost_edit *edit);

// NOLINTBEGIN(bugprone-macro-parentheses): `edit` is a declarator
#define OST_EACH_EDIT(run, kind, edit)                                                                       \
    for (const ost_edit *edit = 0; (edit = ost_next_edit(run, kind, edit));)
// NOLINTEND(bugprone-macro-parentheses)

// Fails with "correction 2 (cut at x, y, z mm) does not fit: <why>".
#define ost_misfit(run, edit, ...) (ost_misfit_set(run, edit, __VA_ARGS__), OST_BAD_INPUT)
__attribute__((format(printf, 3, 4))) void ost_misfit_set(const ost_run *run, const ost_edit *edit,
                                                          const char *format, ...);

// Fails unless a place that lies `gap_mm` outside the nearest lumen can mean that lumen.
ost_status ost_edit_check_reach(const ost_run *run, const ost_edit *edit, double gap_mm);

// The point whose lumen a place of the edit lies in.
ost_status ost_edit_point(const ost_run *run, const ost_edit *edit, const ost_tree *tree, ost_vec3 place,
                          int *point);

#endif
