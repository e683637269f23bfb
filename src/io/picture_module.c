// PNG through libpng, and JPEG through libjpeg.
#include "io/picture_module.h"
#include "base/module.h"

#include <stdio.h> // before jpeglib.h

#include <jpeglib.h>
#include <png.h>
#include <setjmp.h>

// Bytes were decoded into the start of the values.
static void widen(uint16_t *values, size_t count) {
    while (count-- > 0) {
        values[count] = ((const uint8_t *)values)[count];
    }
}

static bool decode_png(const void *bytes, size_t size, ost_picture_job *job) {
    png_image image = {.version = PNG_IMAGE_VERSION};
    bool is_read = png_image_begin_read_from_memory(&image, bytes, size);
    job->width = (int)image.width;
    job->height = (int)image.height;
    job->bits = image.format & PNG_FORMAT_FLAG_LINEAR ? 16 : 8;
    image.format = job->bits == 16 ? PNG_FORMAT_LINEAR_Y : PNG_FORMAT_GRAY;
    is_read = is_read && (!job->values || png_image_finish_read(&image, NULL, job->values, 0, NULL));
    snprintf(job->problem, sizeof job->problem, "%s", image.message);
    png_image_free(&image);
    return is_read;
}

static void give_up(j_common_ptr decoder) {
    longjmp(decoder->client_data, 1);
}

// A warning means that part of the picture would be made up.
static void give_up_on_warning(j_common_ptr decoder, int level) {
    if (level < 0) {
        give_up(decoder);
    }
}

static bool decode_jpeg(const void *bytes, size_t size, ost_picture_job *job) {
    jmp_buf escape;
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct decoder = {.err = jpeg_std_error(&errors), .client_data = escape};
    errors.error_exit = give_up;
    errors.emit_message = give_up_on_warning;
    if (setjmp(escape)) {
        errors.format_message((j_common_ptr)&decoder, job->problem);
        jpeg_destroy_decompress(&decoder);
        return false;
    }
    jpeg_create_decompress(&decoder);
    jpeg_mem_src(&decoder, bytes, size);
    jpeg_read_header(&decoder, TRUE);
    job->width = (int)decoder.image_width;
    job->height = (int)decoder.image_height;
    job->bits = 8;
    decoder.out_color_space = JCS_GRAYSCALE;
    if (job->values) {
        jpeg_start_decompress(&decoder);
        while (decoder.output_scanline < decoder.output_height) {
            jpeg_read_scanlines(
                &decoder, &(JSAMPROW){(uint8_t *)job->values + (size_t)decoder.output_scanline * job->width},
                1);
        }
    }
    jpeg_destroy_decompress(&decoder);
    return true;
}

OST_MODULE_EXPORT ost_picture_decoder ost_picture_decode;

bool ost_picture_decode(const void *bytes, size_t size, ost_picture_job *job) {
    bool is_read = (png_sig_cmp(bytes, 0, size) == 0 ? decode_png : decode_jpeg)(bytes, size, job);
    if (is_read && job->values && job->bits == 8) {
        widen(job->values, (size_t)job->width * job->height);
    }
    return is_read;
}
