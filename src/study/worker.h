// One piece of work in a child process, so that a crash ends only that, and its memory goes back whole.
#ifndef OST_STUDY_WORKER_H
#define OST_STUDY_WORKER_H

#include "base/error.h"

#include <stdbool.h>
#include <sys/types.h>

typedef struct ost_task {
    ost_status (*work)(void *context, ost_error *error);
    ost_status (*settle)(void *context,
                         ost_error *error); // after it; this waits for the disk, and needs no core
    void *context;
    int threads; // what OpenMP then takes for all cores
    int lock;    // the one open file that the child keeps
} ost_task;

typedef struct ost_worker {
    pid_t pid;
    int pipe; // readable once the work has ended, and again once it has settled
    bool is_settling;
} ost_worker;

// The child dies with the calling thread.
ost_status ost_worker_start(const ost_task *task, ost_worker *worker, ost_error *error);

// Waits for the work to end, and sets is_settling.
void ost_worker_await(ost_worker *worker);

// Waits for the task's status. A child that was killed gives OST_OUT_OF_MEMORY, since that is the usual
// cause.
ost_status ost_worker_finish(ost_worker *worker, ost_error *error);

void ost_worker_kill(ost_worker *worker);

#endif
