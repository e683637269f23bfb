// ISA-L is loaded already and does all that a grey PNG needs; libpng would slow every start of the command.
#include "report/page_picture.h"

#include "base/arena.h"

#include <arpa/inet.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <resolv.h>
#include <string.h>

enum { AVERAGE_FILTER = 3, ROOM = 1024 }; // for PNG's framing, and for data that deflate cannot shrink

// The chunk's data already lie 8 bytes on. Returns its end.
static uint8_t *frame_chunk(uint8_t *at, const char *type, uint32_t size) {
    memcpy(at, &(uint32_t){htonl(size)}, 4);
    memcpy(at + 4, type, 4);
    return mempcpy(at + 8 + size, &(uint32_t){htonl(crc32_gzip_refl(0, at + 4, 4 + size))}, 4);
}

static void filter(const uint8_t *grey, int width, int height, uint8_t *rows) {
    for (int j = 0; j < height; j++) {
        *rows++ = AVERAGE_FILTER;
        for (int i = 0; i < width; i++, grey++) {
            *rows++ = (uint8_t)(*grey - ((i ? grey[-1] : 0) + (j ? grey[-width] : 0)) / 2);
        }
    }
}

json_t *ost_picture_json(const uint8_t *grey, int width, int height) {
    static const char scheme[] = "data:image/png;base64,";
    OST_SCRATCH(scratch);
    size_t size = (size_t)(width + 1) * (size_t)height, room = size + size / ROOM + ROOM;
    uint8_t *rows = OST_NEW(scratch, uint8_t, size), *png = OST_NEW(scratch, uint8_t, room + ROOM);
    uint8_t *tables = OST_NEW(scratch, uint8_t, ISAL_DEF_LVL1_DEFAULT);
    struct isal_zstream *zip = OST_NEW(scratch, struct isal_zstream, 1);
    char *url = OST_NEW(scratch, char, 2 * (room + ROOM));
    if (scratch->failed) {
        return NULL;
    }
    filter(grey, width, height, rows);
    uint8_t *at = mempcpy(png, "\x89PNG\r\n\x1a\n", 8);
    memcpy(at + 8, (uint32_t[]){htonl((uint32_t)width), htonl((uint32_t)height)}, 8);
    at[16] = 8; // bits; the zeros after it mean grey and not interlaced
    at = frame_chunk(at, "IHDR", 13);

    isal_deflate_stateless_init(zip);
    zip->gzip_flag = IGZIP_ZLIB;
    zip->level = 1;
    zip->level_buf = tables;
    zip->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    zip->next_in = rows;
    zip->avail_in = (uint32_t)size;
    zip->next_out = at + 8;
    zip->avail_out = (uint32_t)room;
    zip->end_of_stream = 1;
    if (isal_deflate_stateless(zip) != COMP_OK) {
        return NULL;
    }
    at = frame_chunk(frame_chunk(at, "IDAT", zip->total_out), "IEND", 0);
    b64_ntop(png, (size_t)(at - png), stpcpy(url, scheme), 2 * (room + ROOM) - sizeof scheme);
    return json_string_nocheck(url);
}
