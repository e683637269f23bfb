#include "io/format.h"

#include "io/file.h"
#include "io/text.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FORMATS_READ                                                                                         \
    "Ostium reads masks and images (.nii, .nii.gz, .hdr, .nrrd, .nhdr, .mha, .mhd, DICOM), surfaces (.stl, " \
    ".vtp, .vtk) and centerlines (.vtp, .vtk, .csv)"

static bool has_mark(ost_bytes start, size_t offset, const char *mark) {
    return start.size >= offset + strlen(mark) && memcmp(start.data + offset, mark, strlen(mark)) == 0;
}

static bool format_by_content(ost_bytes start, ost_format *format) {
    const char *text = ost_skip_space(ost_skip_byte_order_mark(start.data));
    if (has_mark(start, 0, "NRRD000")) {
        *format = OST_NRRD;
    } else if (has_mark(start, 344, "n+1") || has_mark(start, 4, "n+2")) {
        *format = OST_NIFTI;
    } else if (ost_starts_with(text, "ObjectType =")) {
        *format = OST_METAIMAGE;
    } else if (ost_starts_with(text, "# vtk DataFile")) {
        *format = OST_VTK_LEGACY;
    } else if (*text == '<' && strstr(text, "<VTKFile")) {
        *format = OST_VTP;
    } else {
        return false;
    }
    return true;
}

static bool format_by_name(const char *path, ost_format *format) {
    static const struct {
        const char *suffix;
        ost_format format;
    } suffixes[] = {
        {".nii", OST_NIFTI},      {".nii.gz", OST_NIFTI},  {".hdr", OST_NIFTI}, {".hdr.gz", OST_NIFTI},
        {".img", OST_NIFTI},      {".img.gz", OST_NIFTI},  {".nrrd", OST_NRRD}, {".nhdr", OST_NRRD},
        {".mha", OST_METAIMAGE},  {".mhd", OST_METAIMAGE}, {".stl", OST_STL},   {".vtp", OST_VTP},
        {".vtk", OST_VTK_LEGACY}, {".csv", OST_TABLE},     {".tsv", OST_TABLE}, {".txt", OST_TABLE},
    };
    for (int i = 0; i < OST_COUNT_OF(suffixes); i++) {
        if (ost_has_suffix(path, suffixes[i].suffix)) {
            *format = suffixes[i].format;
            return true;
        }
    }
    return false;
}

// Without the preamble, a file starts with an early element of group 2 or 8.
bool ost_starts_as_dicom(ost_bytes start) {
    const unsigned char *bytes = (const unsigned char *)start.data;
    return has_mark(start, 128, "DICM") ||
           (start.size >= OST_DICOM_MARK_SIZE && (bytes[0] == 2 || bytes[0] == 8) && bytes[1] == 0 &&
            bytes[2] <= 0x16 && bytes[3] == 0);
}

bool ost_is_dicomdir(const char *path) {
    return ost_same_text(basename(path), "DICOMDIR");
}

bool ost_is_dicom_folder(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && (S_ISDIR(facts.st_mode) || ost_is_dicomdir(path));
}

bool ost_is_dicom(const char *path) {
    ost_format format;
    return ost_format_of(path, &format, NULL) == OST_OK && format == OST_DICOM;
}

ost_status ost_format_of(const char *path, ost_format *format, ost_error *error) {
    *format = OST_DICOM;
    if (ost_is_dicom_folder(path) || ost_has_suffix(path, ".dcm")) {
        return access(path, F_OK) == 0 ? OST_OK : ost_file_error(error, "read", path, errno);
    }
    OST_SCRATCH(scratch);
    ost_bytes start;
    OST_TRY(ost_file_read_start(scratch, path, 1024, &start, error));
    if (has_mark(start, 128, "DICM")) {
        return OST_OK;
    }
    if (has_mark(start, 0, "version https://git-lfs")) {
        return ost_bad_file(error, path, "it is a Git LFS pointer, not the data; run git lfs pull");
    }
    if (format_by_content(start, format) || format_by_name(path, format) || ost_starts_as_dicom(start)) {
        return OST_OK;
    }
    return ost_bad_file(error, path, "its format is not known. " FORMATS_READ);
}
