// Reading and writing files with every error checked.
#ifndef OST_IO_FILE_H
#define OST_IO_FILE_H

#include "base/arena.h"

#include <stdint.h>
#include <stdio.h>

typedef struct ost_bytes {
    char *data; // [size], followed by a NUL
    size_t size;
} ost_bytes;

// Fails with "<path>: <what is wrong>".
#define ost_bad_file(error, path, ...) (ost_bad_file_set(error, path, __VA_ARGS__), OST_BAD_INPUT)
__attribute__((format(printf, 3, 4))) void ost_bad_file_set(ost_error *error, const char *path,
                                                            const char *format, ...);

// Fails with "cannot <verb> <path>: <the system's words for `code`>".
#define ost_file_error(error, verb, path, code) (ost_file_error_set(error, verb, path, code), OST_FILE_ERROR)
void ost_file_error_set(ost_error *error, const char *verb, const char *path, int code);

// In any letter case.
bool ost_has_suffix(const char *path, const char *suffix);

// Opens a regular file that is not empty. The caller closes it.
ost_status ost_file_open(const char *path, FILE **file, uint64_t *size, ost_error *error);

// The first `limit` bytes, or all of a shorter file.
ost_status ost_file_read_start(ost_arena *arena, const char *path, size_t limit, ost_bytes *bytes,
                               ost_error *error);

// The whole file, or an error if it is over `limit` bytes.
ost_status ost_file_read(ost_arena *arena, const char *path, size_t limit, ost_bytes *bytes,
                         ost_error *error);

// With its parents, as mkdir -p does.
ost_status ost_folder_make(const char *folder, ost_error *error);

// A file being written. The first failure is kept and reported on closing, so writes need no checks:
//     ost_output output;
//     OST_TRY(ost_output_open(&output, path, error));
//     ost_output_print(&output, "%.3f\n", value);
//     return ost_output_close(&output, error);
typedef struct ost_output {
    FILE *file;
    const char *path;
    int failure; // an errno value
} ost_output;

ost_status ost_output_open(ost_output *output, const char *path, ost_error *error);
void ost_output_write(ost_output *output, const void *bytes, size_t size);

// Numbers get a decimal point whatever the caller's locale.
__attribute__((format(printf, 2, 3))) void ost_output_print(ost_output *output, const char *format, ...);

ost_status ost_output_close(ost_output *output, ost_error *error);

#endif
