#include "io/input.h"

#include "io/dicom/segmentation.h"
#include "io/format.h"
#include "io/mask_values.h"

#include <inttypes.h>
#include <isa-l/crc64.h>
#include <string.h>

ost_status ost_input_kind_of(const char *path, ost_input_kind *kind, ost_error *error) {
    ost_format format;
    OST_TRY(ost_format_of(path, &format, error));
    *kind = ost_format_kind(format);
    return OST_OK;
}

bool ost_input_is_image(const ost_run *run, const char *path) {
    if (ost_is_dicom(path)) {
        return ost_dicom_is_image(path);
    }
    OST_SCRATCH(scratch);
    ost_run quiet = {.options.array = run->options.array, .arena = scratch};
    ost_volume volume;
    return ost_volume_read_header(&quiet, scratch, path, &volume) == OST_OK &&
           ost_volume_is_grey(&quiet, &volume);
}

const char *ost_input_name(const char *path) {
    return !ost_is_dicom(path) ? path : ost_is_dicom_folder(path) ? OST_DICOM_FOLDER : OST_DICOM_FILE;
}

static ost_status add_file(const char *path, uint64_t *crc, ost_error *error) {
    OST_STREAM(stream);
    OST_TRY(ost_stream_open(path, 0, OST_RAW, &stream, error));
    unsigned char bytes[1 << 15];
    for (size_t count = sizeof bytes; count == sizeof bytes;) {
        OST_TRY(ost_stream_read(stream, bytes, sizeof bytes, &count));
        *crc = crc64_ecma_refl(*crc, bytes, count);
    }
    return OST_OK;
}

// The CRC of xz. It tells files apart at gigabytes a second; it is no defence against forgery.
ost_status ost_input_checksum(ost_arena *arena, const char *path, const char **checksum, ost_error *error) {
    OST_SCRATCH(scratch);
    ost_format format;
    ost_volume volume = {.header_path = path, .data_path = path};
    if (ost_format_of(path, &format, NULL) == OST_OK && format <= OST_METAIMAGE) {
        ost_run quiet = {.arena = scratch, .error = error};
        OST_TRY(ost_volume_read_header(&quiet, scratch, path, &volume));
    }
    uint64_t crc = 0;
    OST_TRY(add_file(volume.header_path, &crc, error));
    if (strcmp(volume.header_path, volume.data_path) != 0) {
        OST_TRY(add_file(volume.data_path, &crc, error));
    }
    *checksum = ost_arena_format(arena, "crc64-xz:%016" PRIx64, crc);
    OST_CHECK_MEMORY(arena, error);
    return OST_OK;
}

static const char *voxel_checksum(ost_arena *arena, const void *grid, size_t grid_size, const void *values,
                                  size_t size) {
    return ost_arena_format(arena, "crc64-xz-voxels:%016" PRIx64,
                            crc64_ecma_refl(crc64_ecma_refl(0, grid, grid_size), values, size));
}

const char *ost_image_checksum(ost_arena *arena, const ost_image *image) {
    return voxel_checksum(arena, &image->to_patient, sizeof image->to_patient, image->values,
                          ost_image_voxel_count(image) * sizeof(int16_t));
}

const char *ost_array_checksum(ost_arena *arena, const ost_array *array) {
    size_t count = (size_t)array->size[0] * (size_t)array->size[1] * (size_t)array->size[2];
    return voxel_checksum(arena, array->affine, sizeof array->affine, array->values,
                          count * ost_scalar_size(ost_scalar_named(array->type)));
}
