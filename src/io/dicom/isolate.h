// Work done in child processes, where a library can print, abort, hang or take all memory without harm.
#ifndef OST_IO_DICOM_ISOLATE_H
#define OST_IO_DICOM_ISOLATE_H

#include "base/run.h"
#include "io/file.h"

typedef struct ost_isolated {
    const char *stage;     // for progress
    int count;             // of items
    int least_share;       // fewer items do not repay another process
    uint64_t memory_limit; // bytes, for each child
    void *context;         // a child's changes to it last for its later items, and never reach the caller

    // In a child. `arena` lasts until the reply has been sent.
    bool (*work)(void *context, int item, ost_arena *arena, ost_bytes *reply);

    // On the calling thread, for every item, in no fixed order. `reply` is NULL if the work failed or died.
    ost_status (*take)(void *context, int item, const ost_bytes *reply);
} ost_isolated;

// Uses as many processes as the run has threads. None outlives the call.
ost_status ost_isolate(ost_run *run, const ost_isolated *job);

#endif
