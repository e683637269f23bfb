// Lossless JPEG (ITU-T T.81, annex H) in the one form that nearly all CT scanners and C-arms write.
#ifndef OST_IO_DICOM_LOSSLESS_JPEG_H
#define OST_IO_DICOM_LOSSLESS_JPEG_H

#include "base/arena.h"
#include "io/dicom/gdcm.h"

typedef enum ost_jpeg_result { OST_JPEG_DECODED, OST_JPEG_DAMAGED, OST_JPEG_OTHER_FORM } ost_jpeg_result;

// That form is one component, predicted from the left, with no restarts and no point transform.
// `pixels` gets 8 or 16 bits each, as the format allocates them.
ost_jpeg_result ost_lossless_jpeg_decode(ost_arena *scratch, const ost_pixel_format *format,
                                         const uint8_t *bytes, size_t size, void *pixels);

#endif
