// Telling what a file is, and which file it is.
#ifndef OST_IO_INPUT_H
#define OST_IO_INPUT_H

#include "io/image.h"

#include <string.h>

typedef enum ost_input_kind {
    OST_INPUT_MASK,     // for ost_mask_read
    OST_INPUT_GEOMETRY, // for ost_geometry_read
    OST_INPUT_TABLE,    // for ost_table_read
} ost_input_kind;

#define OST_ARRAY_NAME "(array)" // the path of the run's options.array

static inline bool ost_is_array(const ost_run *run, const char *path) {
    return run->options.array && strcmp(path, OST_ARRAY_NAME) == 0;
}

// Fails, with the formats that are read, for anything else. An image, and all DICOM, counts as a mask here.
ost_status ost_input_kind_of(const char *path, ost_input_kind *kind, ost_error *error);

// Whether this is a CT or another grey-level image, for ost_image_read. It stops as soon as the values show
// that, but reads a mask through, so ask once the input has been refused as a mask. False if it is
// unreadable.
bool ost_input_is_image(const ost_run *run, const char *path);

// What messages and results call an input: its path, unless that comes from a PACS.
const char *ost_input_name(const char *path);

// "<algorithm>:<hex digits>" of the file's bytes, and of its data file if it is a detached header.
ost_status ost_input_checksum(ost_arena *arena, const char *path, const char **checksum, ost_error *error);

// Likewise of an image's values and grid, for a folder, which may hold much else. NULL without memory.
const char *ost_image_checksum(ost_arena *arena, const ost_image *image);

const char *ost_array_checksum(ost_arena *arena, const ost_array *array);

#endif
