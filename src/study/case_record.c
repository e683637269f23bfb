#include "study/case_record.h"

#include "io/file.h"
#include "study/shared_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ostium/ostium.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define RECORD_NAME "case.json"

enum { MOST_RECORD_BYTES = 16 << 20 };

static bool has_text(const json_t *record, const char *key, const char *text) {
    const char *value = json_string_value(json_object_get(record, key));
    return value && strcmp(value, text) == 0;
}

static bool is_since(const struct stat *facts, double since_s) {
    return (double)facts->st_mtim.tv_sec + 1e-9 * (double)facts->st_mtim.tv_nsec >= since_s;
}

void ost_case_record_fail(json_t *record, const ost_error *cause) {
    const bool is_lasting =
        cause->status == OST_BAD_INPUT || cause->status == OST_BAD_OPTION || cause->status == OST_NOT_SOLVED;
    json_object_update_new(record, json_pack("{so ss*}", "failure", ost_json_text(cause->message), "fails_in",
                                             is_lasting ? ost_version() : NULL));
}

bool ost_case_record_take(ost_arena *arena, const char *folder, double since_s, ost_case_state *state) {
    OST_SCRATCH(scratch);
    json_auto_t *record = NULL;
    struct stat facts;
    const char *path = ost_arena_format(scratch, "%s/" RECORD_NAME, folder), *name;
    if (!path || ost_json_read(path, MOST_RECORD_BYTES, &record, NULL) != OST_OK ||
        !has_text(record, "fingerprint", state->fingerprint)) {
        return false;
    }
    const char *failure = json_string_value(json_object_get(record, "failure"));
    if (failure && !has_text(record, "fails_in", ost_version()) &&
        !(stat(path, &facts) == 0 && is_since(&facts, since_s))) {
        return false;
    }
    json_t *size;
    json_object_foreach(json_object_get(record, "file_sizes"), name, size) {
        path = ost_arena_format(scratch, "%s/%s", folder, name);
        if (!path || stat(path, &facts) != 0 || facts.st_size != json_integer_value(size)) {
            return false;
        }
    }
    state->failure = failure ? ost_arena_format(arena, "%s", failure) : NULL;
    json_object_del(record, "settings"); // most of its size
    state->record = json_incref(record);
    return true;
}

ost_status ost_case_record_clear(const char *folder, ost_error *error) {
    OST_SCRATCH(scratch);
    json_auto_t *record = NULL;
    const char *path = ost_arena_format(scratch, "%s/" RECORD_NAME, folder), *name;
    OST_CHECK_MEMORY(scratch, error);
    ost_drafts_remove(folder);
    ost_json_read(path, MOST_RECORD_BYTES, &record, NULL);
    json_t *size;
    json_object_foreach(json_object_get(record, "file_sizes"), name, size) {
        const char *file = strchr(name, '/') ? NULL : ost_arena_format(scratch, "%s/%s", folder, name);
        if (file) {
            unlink(file);
        }
    }
    return unlink(path) == 0 || errno == ENOENT ? OST_OK : ost_file_error(error, "replace", path, errno);
}

// The files reach the disk before the record that vouches for them, in case the power fails.
ost_status ost_case_record_commit(const char *folder, double since_s, json_t *record, ost_error *error) {
    OST_SCRATCH(scratch);
    const char *path = ost_arena_format(scratch, "%s/" RECORD_NAME, folder);
    OST_CHECK_MEMORY(scratch, error);
    DIR *entries = opendir(folder);
    if (!entries) {
        return ost_file_error(error, "open", folder, errno);
    }
    json_auto_t *sizes = json_object();
    int failure = 0;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        struct stat facts;
        const bool is_result = entry->d_name[0] != '.' && strcmp(entry->d_name, RECORD_NAME) != 0;
        const int file =
            is_result ? openat(dirfd(entries), entry->d_name, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
        if (file >= 0 && fstat(file, &facts) == 0 && S_ISREG(facts.st_mode) && is_since(&facts, since_s)) {
            failure = fsync(file) == 0 || errno == EINVAL ? failure : errno;
            json_object_set_new(sizes, entry->d_name, json_integer(facts.st_size));
        }
        if (file >= 0) {
            close(file);
        }
    }
    closedir(entries);
    if (json_object_set(record, "file_sizes", sizes) != 0) {
        return ost_out_of_memory(error);
    }
    return failure ? ost_file_error(error, "write in", folder, failure)
                   : ost_json_replace(record, path, error);
}
