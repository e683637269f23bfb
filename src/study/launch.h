// This process's place among those that mpirun or Slurm started, and its share of the machine. All of it
// comes from the environment: processes agree through the folder that they share, so no MPI library is
// needed.
#ifndef OST_STUDY_LAUNCH_H
#define OST_STUDY_LAUNCH_H

#include "base/run.h"

typedef struct ost_launch {
    int rank, size; // over ranks and array tasks together; 0 and 1 for a lone process
    int cores;
    double memory_bytes;
} ost_launch;

ost_launch ost_launch_find(const ost_run *run);

// Where its own share of `count` items starts.
static inline int ost_launch_first(ost_launch launch, int count) {
    return (int)((long long)count * launch.rank / launch.size);
}

#endif
