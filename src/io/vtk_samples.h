// One scalar field of another solver's result, as values at places.
#ifndef OST_IO_VTK_SAMPLES_H
#define OST_IO_VTK_SAMPLES_H

#include "base/run.h"
#include "base/vec3.h"

// In the file's own units and frame. All are finite.
typedef struct ost_samples {
    const char *name; // of the array
    int count;
    ost_vec3 *places; // [count]: the points, or the middles of the cells
    double *values;   // [count]
} ost_samples;

// How well an array's name fits; 0 for not at all.
typedef int ost_array_rank(const void *user, const char *name);

// Reads the best-ranked array of a VTU or VTP file, from the points if both they and the cells have it.
// Without a single best one it fails, listing the arrays and then `remedy`.
ost_status ost_vtk_samples_read(ost_run *run, ost_arena *arena, const char *path, ost_array_rank *rank,
                                const void *user, const char *remedy, ost_samples *samples);

#endif
