// An input in LPS millimetres, as voxels or as lines, before anything is known of its vessels.
#ifndef OST_ANATOMY_SOURCE_H
#define OST_ANATOMY_SOURCE_H

#include "anatomy/lumen/solid.h"
#include "io/geometry.h"

typedef enum ost_source_kind {
    OST_SOURCE_MASK,
    OST_SOURCE_SURFACE,
    OST_SOURCE_LINES,
    OST_SOURCE_TABLE
} ost_source_kind;

typedef struct ost_source {
    ost_source_kind kind;
    ost_mask mask;
    ost_mesh surface; // closed and outward
    ost_lines lines;
    bool lacks_aorta; // so however wide a part is, it is a vessel

} ost_source;

// Several surface or centerline files are read as one, such as a left and a right tree.
ost_status ost_source_read(ost_run *run, ost_arena *arena, const char *const *paths, int path_count,
                           ost_source *source);

#endif
