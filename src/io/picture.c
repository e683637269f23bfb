#include "io/picture.h"

#include "base/module.h"
#include "io/file.h"
#include "io/picture_module.h"

enum { LARGEST_FILE = 128 << 20, LONGEST_SIDE = 4096 };

ost_status ost_picture_read(ost_arena *arena, const char *path, const char *name, ost_xa *xa,
                            ost_error *error) {
    static const ost_module module = {"libostium_picture.so", "ost_picture_decode", "reading PNG or JPEG",
                                      "install libpng and libjpeg, and build Ostium again"};
    OST_SCRATCH(scratch);
    ost_bytes file;
    ost_picture_decoder *decode;
    ost_picture_job job = {0};
    OST_TRY(ost_file_read(scratch, path, LARGEST_FILE, &file, error));
    OST_TRY(ost_module_load(&module, (void **)&decode, error));
    if (!decode(file.data, file.size, &job)) {
        return ost_bad_file(error, name, "it cannot be read as XA DICOM, PNG or JPEG (%s)", job.problem);
    }
    if (job.width > LONGEST_SIDE || job.height > LONGEST_SIDE) {
        return ost_bad_file(error, name, "it has %d by %d pixels, and a frame has at most %d each way",
                            job.width, job.height, LONGEST_SIDE);
    }
    job.values = OST_NEW(arena, uint16_t, job.width * job.height);
    *xa = (ost_xa){.path = path,
                   .width = job.width,
                   .height = job.height,
                   .frame_count = 1,
                   .bits = job.bits,
                   .pixel_mm = {NAN, NAN},
                   .source_detector_mm = NAN,
                   .source_patient_mm = NAN,
                   .table_mm = {NAN, NAN, NAN},
                   .heart_rate_per_min = NAN,
                   .frames = ost_arena_copy(arena, &(ost_xa_frame){0, NAN, NAN, false}, sizeof(ost_xa_frame)),
                   .values = job.values};
    OST_CHECK_MEMORY(arena, error);
    return decode(file.data, file.size, &job) ? OST_OK
                                              : ost_bad_file(error, name, "it is damaged (%s)", job.problem);
}
