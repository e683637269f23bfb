// Arrays in NumPy's .npy format, version 1, for a reader that knows what it expects.
#ifndef OST_IO_NPY_H
#define OST_IO_NPY_H

#include "io/file.h"

typedef struct ost_npy_layout {
    const char *type;      // as NumPy describes it: "'<i2'", or a list of fields
    const char *row_shape; // such as "28, 28, 28"; "" for one item a row
    size_t row_size;       // in bytes
} ost_npy_layout;

// Writes the header; the rows follow through ost_output_write.
void ost_npy_start(ost_output *output, const ost_npy_layout *layout, int row_count);

// Maps a file that must have just this layout and length.
ost_status ost_npy_map(const char *path, const ost_npy_layout *layout, int row_count, const void **rows,
                       ost_error *error);

// NULL is allowed.
void ost_npy_unmap(const void *rows, const ost_npy_layout *layout, int row_count);

#endif
