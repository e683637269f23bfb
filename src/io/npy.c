#include "io/npy.h"

#include "io/text.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

// A header fits within a page, so a mapping starts at the page of its first row.
enum { PREFIX = 10, ALIGNMENT = 64, MOST_HEADER = 4096 - ALIGNMENT };

static const char magic[] = "\x93NUMPY\x01";

static int describe(char *text, const ost_npy_layout *layout, int row_count) {
    return snprintf(text, MOST_HEADER, "{'descr': %s, 'fortran_order': False, 'shape': (%d,%s%s), }",
                    layout->type, row_count, *layout->row_shape ? " " : "", layout->row_shape);
}

void ost_npy_start(ost_output *output, const ost_npy_layout *layout, int row_count) {
    char text[MOST_HEADER];
    int length = (PREFIX + describe(text, layout, row_count) + ALIGNMENT) / ALIGNMENT * ALIGNMENT - PREFIX;
    ost_output_write(output, magic, sizeof magic);
    ost_output_write(output, (unsigned char[]){length & 255, length >> 8}, 2);
    ost_output_print(output, "%-*s\n", length - 1, text);
}

ost_status ost_npy_map(const char *path, const ost_npy_layout *layout, int row_count, const void **rows,
                       ost_error *error) {
    FILE *file;
    uint64_t size;
    OST_TRY(ost_file_open(path, &file, &size, error));
    unsigned char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fileno(file), 0);
    int code = errno;
    fclose(file);
    if (bytes == MAP_FAILED) {
        return ost_file_error(error, "read", path, code);
    }
    char wanted[MOST_HEADER], found[MOST_HEADER] = "";
    size_t start = size > PREFIX ? PREFIX + bytes[8] + 256U * bytes[9] : size;
    describe(wanted, layout, row_count);
    if (start > PREFIX && start <= MOST_HEADER && start % ALIGNMENT == 0 &&
        size == start + layout->row_size * (size_t)row_count && memcmp(bytes, magic, sizeof magic) == 0) {
        memcpy(found, bytes + PREFIX, start - PREFIX);
    }
    if (!ost_same_text_ignoring(found, wanted, " \n")) {
        munmap(bytes, size);
        return ost_bad_file(error, path, "it is truncated, or not the array of %d rows that was stored",
                            row_count);
    }
    *rows = bytes + start;
    return OST_OK;
}

void ost_npy_unmap(const void *rows, const ost_npy_layout *layout, int row_count) {
    if (rows) {
        size_t start = (uintptr_t)rows % 4096;
        munmap((char *)rows - start, start + layout->row_size * (size_t)row_count);
    }
}
