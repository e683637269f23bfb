// The file formats that are read.
#ifndef OST_IO_FORMAT_H
#define OST_IO_FORMAT_H

#include "io/file.h"
#include "io/input.h"

typedef enum ost_format {
    OST_NIFTI,
    OST_NRRD,
    OST_METAIMAGE,
    OST_DICOM, // a file or a folder
    OST_STL,
    OST_VTP,
    OST_VTK_LEGACY,
    OST_TABLE,
} ost_format;

// By the file's first bytes where they tell, and otherwise by its name.
ost_status ost_format_of(const char *path, ost_format *format, ost_error *error);

// What messages say in place of a path from a PACS, which often holds the patient's name or a UID.
#define OST_DICOM_FILE "the DICOM file"
#define OST_DICOM_FOLDER "the DICOM folder"

enum { OST_DICOM_MARK_SIZE = 132 };

bool ost_starts_as_dicom(ost_bytes start);

// The index of a disc, which stands for the folder that it is in.
bool ost_is_dicomdir(const char *path);

// Any folder, or its index.
bool ost_is_dicom_folder(const char *path);

// A DICOM file, or any folder.
bool ost_is_dicom(const char *path);

static inline ost_input_kind ost_format_kind(ost_format format) {
    return format <= OST_DICOM ? OST_INPUT_MASK : format == OST_TABLE ? OST_INPUT_TABLE : OST_INPUT_GEOMETRY;
}

#endif
