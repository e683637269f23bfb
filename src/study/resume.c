#include "study/resume.h"

#include "io/file.h"
#include "io/input.h"
#include "report/findings.h"
#include "study/option_table.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <isa-l/crc64.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_RECORD_BYTES = 16 << 20 };

const char *ost_fingerprint_of(ost_arena *arena, const json_t *value) {
    char *text = json_dumps(value, JSON_SORT_KEYS | JSON_COMPACT | JSON_ENCODE_ANY);
    const char *fingerprint = text ? ost_arena_format(arena, "crc64-xz:%016" PRIx64,
                                                      crc64_ecma_refl(0, (unsigned char *)text, strlen(text)))
                                   : NULL;
    free(text);
    return fingerprint;
}

// An earlier result is a folder, of which two files count.
static ost_status checksum_of(ost_arena *arena, const char *path, const char **checksum, ost_error *error) {
    const char *parts[] = {ost_arena_format(arena, "%s/result.json", path),
                           ost_arena_format(arena, "%s/points.csv", path)};
    OST_CHECK_MEMORY(arena, error);
    if (access(parts[0], F_OK) != 0) {
        return ost_input_checksum(arena, path, checksum, error);
    }
    OST_TRY(ost_input_checksum(arena, parts[0], &parts[0], error));
    OST_TRY(ost_input_checksum(arena, parts[1], &parts[1], error));
    *checksum = ost_arena_format(arena, "%s+%s", parts[0], parts[1]);
    OST_CHECK_MEMORY(arena, error);
    return OST_OK;
}

// Defaults are left out, so that a later version's new options redo nothing; files count by their contents.
static ost_status add_settings(ost_arena *arena, const ost_options *options, ost_command command,
                               json_t *facts, ost_error *error) {
    ost_options usual;
    ost_options_init(&usual);
    json_auto_t *given = ost_options_json(options, command), *defaults = ost_options_json(&usual, command);
    for (const ost_option *option = ost_option_table; option < ost_option_table + ost_option_count;
         option++) {
        const char *key = option->info.key, *checksum;
        json_t *value = json_object_get(given, key);
        bool is_neutral = strcmp(key, "threads") == 0 || strcmp(key, "device") == 0 ||
                          strcmp(key, "seed") == 0 || strcmp(key, "split") == 0;
        if (!value || is_neutral || json_equal(value, json_object_get(defaults, key))) {
            continue;
        }
        if (strcmp(option->info.value, "FILE") == 0) {
            OST_TRY(ost_input_checksum(arena, (const char *)options + option->offset, &checksum, error));
            json_object_set_new(facts, key, json_string(checksum));
        } else {
            json_object_set(facts, key, value);
        }
    }
    return OST_OK;
}

static ost_status fingerprint_case(const ost_run *run, const ost_case *one, const ost_case_job *job,
                                   ost_case_state *state, ost_error *error) {
    if (one->problem) {
        return ost_fail(error, OST_BAD_INPUT, "%s", one->problem);
    }
    ost_options options = run->options;
    OST_TRY(ost_case_options(one, &options, error));
    for (int f = 0; f < OST_CASE_FILES; f++) {
        OST_TRY(one->paths[f] ? checksum_of(run->arena, one->paths[f], &state->checksums[f], error) : OST_OK);
    }
    json_auto_t *facts = json_pack("{si s[ss?s?]}", "stored_version", job->version, "files",
                                   state->checksums[0], state->checksums[1], state->checksums[2]);
    OST_TRY(add_settings(run->arena, &options, job->command, facts, error));
    state->fingerprint = ost_fingerprint_of(run->arena, facts);
    return state->fingerprint ? OST_OK : ost_out_of_memory(error);
}

ost_status ost_cases_fingerprint(ost_run *run, const ost_cases *cases, const ost_case_job *job,
                                 ost_case_state *states) {
    for (int c = 0; c < cases->count; c++) {
        ost_error cause;
        OST_TRY(ost_run_progress(run, "checking the inputs", (double)c / cases->count));
        if (fingerprint_case(run, &cases->at[c], job, &states[c], &cause) != OST_OK) {
            states[c].failure = ost_arena_format(run->arena, "%s", cause.message);
        }
        OST_CHECK_MEMORY(run->arena, run->error);
    }
    return OST_OK;
}

// One case's turn.
typedef struct turn {
    const ost_run *run;
    const ost_case_job *job;
    const ost_case *one;
    ost_case_state *state;
    const char *folder, *record_path, *draft_path;
    int number, count;
} turn;

static bool relay_progress(void *user, const char *stage, double fraction) {
    const turn *t = user;
    char text[OST_MAX_NAME];
    snprintf(text, sizeof text, "case %d of %d, %s", t->number, t->count, stage);
    return ost_run_progress(t->run, text, fraction) == OST_OK;
}

// The files reach the disk before the record that vouches for them, in case the power fails.
static json_t *settle_files(DIR *folder) {
    json_t *sizes = json_object();
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat facts;
        int file = entry->d_name[0] == '.'
                       ? -1
                       : openat(dirfd(folder), entry->d_name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (file >= 0 && fstat(file, &facts) == 0 && S_ISREG(facts.st_mode)) {
            fsync(file);
            json_object_set_new(sizes, entry->d_name, json_integer(facts.st_size));
        }
        if (file >= 0) {
            close(file);
        }
    }
    return sizes;
}

static ost_status commit(const turn *t, DIR *folder, json_t *record, ost_error *error) {
    json_object_set_new(record, "file_sizes", settle_files(folder));
    if (json_dump_file(record, t->draft_path, JSON_INDENT(2)) != 0 ||
        rename(t->draft_path, t->record_path) != 0) {
        return ost_file_error(error, "write", t->record_path, errno);
    }
    return OST_OK;
}

static ost_status work_on(turn *t, DIR *folder, ost_error *error) {
    OST_SCRATCH(scratch);
    ost_run own = {.options = t->run->options, .arena = scratch, .error = error};
    own.options.progress = relay_progress;
    own.options.progress_user = t;
    json_auto_t *record =
        json_pack("{si ss}", "format_version", t->job->version, "fingerprint", t->state->fingerprint);
    OST_TRY(record ? ost_case_options(t->one, &own.options, error) : ost_out_of_memory(error));
    OST_TRY(ost_run_progress(&own, "anatomy", 0));
    if (unlink(t->record_path) != 0 && errno != ENOENT) {
        return ost_file_error(error, "replace", t->record_path, errno);
    }
    OST_TRY(t->job->work(&own, t->one, t->state, t->folder, record));
    ost_remarks_json(&own, record);
    json_object_set_new(record, "settings", ost_options_json(&own.options, t->job->command));
    OST_TRY(commit(t, folder, record, error));
    t->state->record = json_incref(record);
    return OST_OK;
}

// A record is kept only while the files that it lists are there, with their sizes.
static bool take_record(const turn *t, DIR *folder) {
    json_auto_t *record = NULL;
    if (ost_json_read(t->record_path, MOST_RECORD_BYTES, &record, NULL) != OST_OK) {
        return false;
    }
    const char *fingerprint = json_string_value(json_object_get(record, "fingerprint")), *name;
    bool is_whole = fingerprint && strcmp(fingerprint, t->state->fingerprint) == 0;
    json_t *size;
    json_object_foreach(json_object_get(record, "file_sizes"), name, size) {
        struct stat facts;
        is_whole &= fstatat(dirfd(folder), name, &facts, 0) == 0 && facts.st_size == json_integer_value(size);
    }
    t->state->record = is_whole ? json_incref(record) : NULL;
    return t->state->was_kept = is_whole;
}

// A file system without locks still serves one process.
static bool is_taken(DIR *folder) {
    return flock(dirfd(folder), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

// The first round passes over a case that another process has, and one that was begun and never finished: if
// that one kills the process again, the others are done by then.
static ost_status take_turn(turn *t, bool is_first_round, ost_error *error) {
    bool is_unfinished = access(t->folder, F_OK) == 0 && access(t->record_path, F_OK) != 0;
    if (is_first_round && is_unfinished) {
        return OST_OK;
    }
    OST_TRY(ost_folder_make(t->folder, error));
    DIR *folder = opendir(t->folder);
    if (!folder) {
        return ost_file_error(error, "open", t->folder, errno);
    }
    bool is_busy;
    ost_status status = OST_OK;
    while ((is_busy = is_taken(folder)) && !is_first_round && status == OST_OK) {
        status = relay_progress(t, "waiting for another process", 0) ? OST_OK : OST_CANCELLED;
        usleep(50000);
    }
    if (!is_busy && status == OST_OK && !take_record(t, folder)) {
        status = work_on(t, folder, error);
    }
    closedir(folder);
    return status;
}

ost_status ost_cases_run(ost_run *run, const ost_cases *cases, const ost_case_job *job, const char *folder,
                         ost_case_state *states) {
    OST_TRY(ost_folder_make(folder, run->error));
    for (int step = 0; step < 2 * cases->count; step++) {
        OST_SCRATCH(scratch);
        const int c = step % cases->count;
        const char *name = cases->at[c].name;
        if (states[c].record || states[c].failure) {
            continue;
        }
        turn t = {run,
                  job,
                  &cases->at[c],
                  &states[c],
                  ost_arena_format(scratch, "%s/%s", folder, name),
                  ost_arena_format(scratch, "%s/%s/case.json", folder, name),
                  ost_arena_format(scratch, "%s/%s/.case.json", folder, name),
                  c + 1,
                  cases->count};
        OST_CHECK_MEMORY(scratch, run->error);
        ost_error cause;
        ost_status status = take_turn(&t, step < cases->count, &cause);
        if (status == OST_CANCELLED) {
            return ost_fail(run->error, status, "cancelled; the same command carries on from here");
        }
        states[c].failure = status == OST_OK ? NULL : ost_arena_format(run->arena, "%s", cause.message);
        OST_CHECK_MEMORY(run->arena, run->error);
    }
    return OST_OK;
}
