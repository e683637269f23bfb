// A caller's volume in memory, described as a file's header would describe it.
#include "io/file.h"
#include "io/volume.h"

ost_status ost_array_read_header(const ost_array *array, ost_volume *volume, ost_error *error) {
    volume->memory = array->values;
    volume->type = array->type ? ost_scalar_named(array->type) : OST_NO_SCALAR;
    if (!array->values || !volume->type) {
        return ost_bad_file(error, volume->path, "it needs values of a type from int8 to float64, not %s",
                            array->values && array->type ? array->type : "none");
    }
    if (array->frame != OST_FRAME_LPS && array->frame != OST_FRAME_RAS) {
        return ost_bad_file(error, volume->path, "state whether its affine is in the LPS or the RAS frame");
    }
    volume->big_endian = OST_HOST_IS_BIG_ENDIAN;
    volume->units = OST_UNITS_MM;
    volume->has_orientation = true;
    for (int row = 0; row < 3; row++) {
        double sign = row < 2 && array->frame == OST_FRAME_RAS ? -1 : 1;
        volume->to_patient.origin.axis[row] = sign * array->affine[row][3];
        for (int axis = 0; axis < 3; axis++) {
            volume->to_patient.step[axis].axis[row] = sign * array->affine[row][axis];
        }
    }
    return ost_volume_set_size(volume, (double[]){array->size[0], array->size[1], array->size[2]}, 3, error);
}
