// A grey picture for the page.
#ifndef OST_REPORT_PAGE_PICTURE_H
#define OST_REPORT_PAGE_PICTURE_H

#include "io/json.h"

#include <stdint.h>

// The data: URL of a PNG, as a JSON string; NULL without memory. `grey` is [height][width], top row first.
json_t *ost_picture_json(const uint8_t *grey, int width, int height);

#endif
