// DICOM SEG: binary, fractional or a label map.
#ifndef OST_IO_DICOM_SEGMENTATION_H
#define OST_IO_DICOM_SEGMENTATION_H

#include "io/mask_scan.h"

// Sets the volume's grid, and gives the shares of the chosen segments as the scan's samples. A voxel comes
// once for each segment that it is in.
ost_status ost_dicom_find_lumen(ost_run *run, ost_arena *arena, const char *path, ost_volume *volume,
                                ost_scan *scan);

// For a DICOM file or folder. False if it cannot be read.
bool ost_dicom_is_image(const char *path);

#endif
