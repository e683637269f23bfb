// Named arrays in the safetensors format: a JSON header, then the arrays' bytes, little-endian and row-major.
#ifndef OST_IO_SAFETENSORS_H
#define OST_IO_SAFETENSORS_H

#include "base/arena.h"

enum { OST_MAX_RANK = 6 };

typedef enum ost_tensor_type {
    OST_TENSOR_F32,
    OST_TENSOR_F64,
    OST_TENSOR_I16,
    OST_TENSOR_I32,
    OST_TENSOR_I64,
    OST_TENSOR_U8,
} ost_tensor_type;

typedef struct ost_tensor {
    const char *name;
    ost_tensor_type type;
    int rank, shape[OST_MAX_RANK];
    void *data;
} ost_tensor;

// An entry of the header's "__metadata__".
typedef struct ost_tensor_note {
    const char *key, *value;
} ost_tensor_note;

// To build one, start from {0} and use OST_APPEND on both lists.
typedef struct ost_tensor_file {
    const char *path; // for messages
    int tensor_count, note_count;
    ost_tensor *tensors;    // [tensor_count]
    ost_tensor_note *notes; // [note_count]
} ost_tensor_file;

// How many items it has.
size_t ost_tensor_count(const ost_tensor *tensor);

// The same contents always give the same bytes.
ost_status ost_safetensors_write(const ost_tensor_file *file, const char *path, ost_error *error);

// Every tensor's data is aligned for its type, and owned by the arena.
ost_status ost_safetensors_read(ost_arena *arena, const char *path, ost_tensor_file *file, ost_error *error);

// The same for a file's bytes in memory, which are copied.
ost_status ost_safetensors_parse(ost_arena *arena, const void *bytes, size_t size, const char *path,
                                 ost_tensor_file *file, ost_error *error);

// The note's value, or NULL.
const char *ost_safetensors_note(const ost_tensor_file *file, const char *key);

// The tensor of that name, or NULL.
const ost_tensor *ost_safetensors_find(const ost_tensor_file *file, const char *name);

// Fills wanted->data from the tensor of that name, which must have the same type and shape.
ost_status ost_safetensors_copy(const ost_tensor_file *file, const ost_tensor *wanted, ost_error *error);

// Marks a file as one of Ostium's, such as a "model", in the notes "ostium" and "format_version".
void ost_safetensors_stamp(ost_arena *arena, ost_tensor_file *file, const char *kind, int version);

// Refuses a file of another kind, or of a version after `newest`.
ost_status ost_safetensors_expect(const ost_tensor_file *file, const char *kind, int newest,
                                  ost_error *error);

#endif
