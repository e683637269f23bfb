// For the readers of images: from a file's rows to the values that are held.
#ifndef OST_IO_IMAGE_FILL_H
#define OST_IO_IMAGE_FILL_H

#include "io/image.h"
#include "io/volume.h"

typedef struct ost_coding {
    ost_scalar type;
    bool big_endian;
    double slope, intercept; // value = slope * stored + intercept
} ost_coding;

// For an image whose grid is set. `name` is for the message if it is too large.
ost_status ost_image_allocate(ost_arena *arena, const char *name, ost_image *image, ost_error *error);

// Takes in row `j` of slice `k`, as the file counts them. Threads may put different rows at once.
void ost_image_put_row(ost_image *image, const ost_coding *coding, const void *bytes, int width, int j,
                       int k);

#endif
