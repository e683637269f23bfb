// PNG and JPEG frames.
#ifndef OST_IO_PICTURE_H
#define OST_IO_PICTURE_H

#include "io/xa.h"

// As a run of one frame whose geometry is unknown. Messages call the file `name`.
ost_status ost_picture_read(ost_arena *arena, const char *path, const char *name, ost_xa *xa,
                            ost_error *error);

#endif
