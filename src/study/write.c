// The result folder. Files are written aside and moved in only once all of them are whole.
#include "io/file.h"
#include "study/shared_folder.h"
#include "study/study.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

// Users give this name to their own measurements too.
static bool is_users_lesion_table(const char *path) {
    static const char header[] = "case,lesion,tree,vessel,";
    OST_SCRATCH(scratch);
    ost_bytes start;
    return strcmp(basename(path), "lesions.csv") == 0 &&
           ost_file_read_start(scratch, path, sizeof header, &start, NULL) == OST_OK && start.size > 0 &&
           strncmp(start.data, header, strlen(header)) != 0;
}

// A run moves its result.json in last, so a lumen that has changed since then holds someone's edits.
static bool is_edited_lumen(const char *path, const struct stat *lumen) {
    OST_SCRATCH(scratch);
    const char *name = basename(path),
               *record = ost_arena_format(scratch, "%.*sresult.json", (int)(name - path), path);
    struct stat last;
    return strcmp(name, "lumen.nii.gz") == 0 &&
           (!record || stat(record, &last) != 0 || difftime(lumen->st_mtime, last.st_ctime) > 0);
}

static ost_status check_replaceable(const ost_study *study, const char *target, ost_error *error) {
    struct stat old, input;
    if (stat(target, &old) != 0) {
        return OST_OK;
    }
    for (int i = 0; i < study->input_count + study->path_count; i++) {
        const char *path =
            i < study->input_count ? study->inputs[i].path : study->paths[i - study->input_count];
        if (stat(path, &input) == 0 && input.st_dev == old.st_dev && input.st_ino == old.st_ino) {
            return ost_fail(error, OST_FILE_ERROR,
                            "the results would replace the input %s; choose another folder", path);
        }
    }
    if (S_ISREG(old.st_mode) && (is_users_lesion_table(target) || is_edited_lumen(target, &old))) {
        return ost_fail(
            error, OST_FILE_ERROR,
            "the results would replace %s, which another program saved; move it, or choose another folder",
            target);
    }
    return S_ISDIR(old.st_mode) ? ost_file_error(error, "replace", target, EISDIR) : OST_OK;
}

static bool is_there_already(const char *staged, const char *target) {
    OST_SCRATCH(scratch);
    ost_bytes new, old;
    return ost_file_read(scratch, staged, 1 << 30, &new, NULL) == OST_OK &&
           ost_file_read(scratch, target, new.size, &old, NULL) == OST_OK &&
           old.size == new.size &&memcmp(old.data, new.data, new.size) == 0;
}

static ost_status write_files(const ost_study *study, char *const *staged, char *const *targets,
                              ost_error *error) {
    OST_SCRATCH(scratch);
    const int count = study->file_count;
    ost_error *errors = OST_NEW(scratch, ost_error, count);
    OST_CHECK_MEMORY(scratch, error);
#pragma omp parallel for schedule(dynamic) num_threads(ost_run_threads(&study->run)) if (count > 2)
    for (int f = 0; f < count; f++) {
        errors[f].status = study->files[f].write(study->files[f].subject, staged[f], &errors[f]);
    }
    for (int f = 0; f < count; f++) {
        if (errors[f].status != OST_OK) {
            return ost_fail(error, errors[f].status, "%s", errors[f].message);
        }
    }
    for (int f = 0; f < count; f++) {
        if (study->shared_folder && is_there_already(staged[f], targets[f])) {
            unlink(staged[f]);
        } else if (rename(staged[f], targets[f]) != 0) {
            return ost_file_error(error, "replace", targets[f], errno);
        }
    }
    return OST_OK;
}

static ost_status write_folder(const ost_study *study, const char *folder, ost_error *error) {
    OST_SCRATCH(scratch);
    const int count = study->file_count;
    char *staging = ost_arena_format(scratch, "%s/.ostium-XXXXXX", folder);
    char **staged = OST_NEW(scratch, char *, count), **targets = OST_NEW(scratch, char *, count);
    OST_CHECK_MEMORY(scratch, error);
    for (int f = 0; f < count; f++) {
        targets[f] = ost_arena_format(scratch, "%s/%s", folder, study->files[f].name);
        OST_CHECK_MEMORY(scratch, error);
        OST_TRY(check_replaceable(study, targets[f], error));
    }
    OST_TRY(ost_folder_make(folder, error));
    if (!mkdtemp(staging)) {
        return ost_file_error(error, "write in", folder, errno);
    }
    for (int f = 0; f < count; f++) {
        staged[f] = ost_arena_format(scratch, "%s/%s", staging, study->files[f].name);
    }
    ost_status status =
        scratch->failed ? ost_out_of_memory(error) : write_files(study, staged, targets, error);
    for (int f = 0; f < count && status != OST_OK && !scratch->failed; f++) {
        unlink(staged[f]);
    }
    rmdir(staging);
    return status;
}

// Of processes that share a run, the first to get here writes, and the others find its files in place.
ost_status ost_study_write(const ost_study *study, const char *folder, ost_error *error) {
    if (!study->shared_folder) {
        return write_folder(study, folder, error);
    }
    int lock;
    OST_TRY(ost_lock_open(study->shared_folder, &lock, error));
    if (ost_lock_take(lock, true) == OST_HELD && strcmp(folder, study->output) == 0) {
        ost_drafts_remove(folder);
    }
    const ost_status status = write_folder(study, folder, error);
    close(lock);
    return status;
}
