// A file's bytes, decoded a piece at a time in constant memory.
#ifndef OST_IO_STREAM_H
#define OST_IO_STREAM_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef enum ost_encoding {
    OST_RAW,
    OST_DEFLATE, // in a gzip or a zlib wrapper
    OST_BARE_DEFLATE,
    OST_BZIP2,
    OST_DECIMAL, // numbers as text, which come out as doubles
} ost_encoding;

typedef struct ost_stream ost_stream;

// Starts decoding `offset` bytes into the file. `path` and `error` must outlive the stream, which is to be
// closed even if this fails.
ost_status ost_stream_open(const char *path, uint64_t offset, ost_encoding encoding, ost_stream **stream,
                           ost_error *error);

// Likewise for raw bytes in memory.
ost_status ost_stream_open_memory(const void *bytes, uint64_t size, ost_stream **stream, ost_error *error);

// `*count` is under `size` only at the end of the data, by when any checksum has been verified.
ost_status ost_stream_read(ost_stream *stream, void *bytes, size_t size, size_t *count);

// Likewise, but discards the bytes.
ost_status ost_stream_skip(ost_stream *stream, uint64_t size, uint64_t *count);

// Before the first read, says roughly how many bytes are to come, so that the quickest decoder is used.
ost_status ost_stream_expect(ost_stream *stream, uint64_t size);

// Passes over zeros that the decoder knows of without looking: a multiple of `unit`, and at most `most`.
// `*to_read` is how many bytes to read before trying again, or SIZE_MAX.
ost_status ost_stream_pass_zeros(ost_stream *stream, size_t unit, uint64_t most, uint64_t *count,
                                 size_t *to_read);

void ost_stream_close(ost_stream **stream);

// Declares a stream that is closed when its scope ends.
// NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration
#define OST_STREAM(name) __attribute__((cleanup(ost_stream_close))) ost_stream *name = NULL

#endif
