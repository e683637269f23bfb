// What every stage of one run shares: its settings, where its remarks go, and where its error goes.
#ifndef OST_BASE_RUN_H
#define OST_BASE_RUN_H

#include "base/arena.h"

#include <ostium/options.h>

// A warning casts doubt on a number. A note only records what was done.
typedef enum ost_severity { OST_NOTE, OST_WARNING } ost_severity;

typedef struct ost_remark {
    ost_severity severity;
    const char *code; // a literal in snake case, listed in docs/outputs.md
    char message[480];
} ost_remark;

typedef struct ost_run {
    ost_options options; // stages replace an "auto" by what they chose, so that it can be reported
    ost_arena *arena;    // owns the remarks, and whatever a stage returns
    ost_error *error;
    int remark_count;
    ost_remark *remarks; // [remark_count]

    const struct ost_corrections *corrections; // a reviewer's, or NULL
} ost_run;

__attribute__((format(printf, 4, 5))) void ost_remark_add(ost_run *run, ost_severity severity,
                                                          const char *code, const char *format, ...);

// A run solves for hyperaemia and for rest, and says each thing once.
bool ost_run_has_remark(const ost_run *run, const char *code);

// For num_threads() on every parallel region: the library leaves OpenMP's global settings alone.
int ost_run_threads(const ost_run *run);

// Tells the caller's progress callback, and fails with OST_CANCELLED if that asks to stop.
ost_status ost_run_progress(const ost_run *run, const char *stage, double fraction);

#endif
