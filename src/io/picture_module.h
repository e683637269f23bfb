// What the module that decodes PNG and JPEG exports.
#ifndef OST_IO_PICTURE_MODULE_H
#define OST_IO_PICTURE_MODULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct ost_picture_job {
    uint16_t *values; // [height][width], grey; or NULL to learn only the size
    int width, height, bits;
    char problem[200];
} ost_picture_job;

typedef bool ost_picture_decoder(const void *bytes, size_t size, ost_picture_job *job);

#endif
