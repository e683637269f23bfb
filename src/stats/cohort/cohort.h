// A row for each lesion, gathered from users' tables: stacked, joined, and with both FFRs known.
#ifndef OST_STATS_COHORT_COHORT_H
#define OST_STATS_COHORT_COHORT_H

#include "io/json.h"
#include "stats/cohort/cells.h"
#include "stats/statistics.h"

// The usual names of the columns that say what a row is about.
#define OST_CASE_NAMES "case\ncase id\ncase no\ncase number\n" OST_PATIENT_NAMES "\nstudy id\nrecord id\nid"
#define OST_PATIENT_NAMES                                                                                    \
    "patient\npatient id\npatient no\npatient nr\npatient number\npatient code\npatient name\npat id\npt "   \
    "id\n"                                                                                                   \
    "pid\nsubject\nsubject id\nparticipant\nparticipant id\nmrn"
#define OST_LESION_NAMES "lesion\nlesion id\nlesion no\nlesion number"
#define OST_VESSEL_NAMES "vessel\nartery\ntarget vessel\nvessel name"

typedef struct ost_cohort_column {
    const char *name;
    bool is_joined;        // from --measurements or --clinical
    ost_table_cell *cells; // [row_count]
} ost_cohort_column;

typedef struct ost_cohort {
    int row_count, column_count, table_count;
    int left_out;               // rows that lacked one of the FFRs
    ost_cohort_column *columns; // [column_count]
    const ost_table **tables;   // [table_count]: all that were read
    int predicted, measured;    // columns
    int patient;                // a column, or -1
    int *patient_of;            // [row_count], numbered from 0; a row with no patient is one of its own
    int patient_count;
    double *predicted_ffr, *measured_ffr; // [row_count]
} ost_cohort;

// Each path is a table, or a folder with lesions.csv in it or in its subfolders. The run's options name the
// columns and the tables to join. Rows that found no partner go into the array `unmatched`.
ost_status ost_cohort_read(ost_run *run, const char *const *paths, int path_count, ost_cohort *cohort,
                           json_t *unmatched);

// The column that `names` stand for, as ost_table_find takes them, or -1.
int ost_cohort_column_named(const ost_cohort *cohort, const char *names);

// Likewise for the value of `option`, with an error unless just one column fits.
ost_status ost_cohort_require(const ost_run *run, const ost_cohort *cohort, const char *option,
                              const char *names, int *column);

// The text of that column in a row; "" if there is no such column.
const char *ost_cohort_text(const ost_cohort *cohort, int column, int row);

// What a row is about. Parts that it does not give are "".
typedef struct ost_subject {
    const char *name, *vessel, *lesion;
} ost_subject;

// A table's rows by what they are about.
typedef struct ost_directory {
    const ost_table *table;
    int name, vessel, lesion; // columns, or -1
    json_t *rows;
} ost_directory;

// Reads a table to be joined; `also` names a further column that it must have, or is NULL. The caller
// releases directory->rows, even after a failure.
ost_status ost_directory_read(ost_run *run, const char *path, const char *case_names, const char *also,
                              ost_directory *directory);

// The row for that lesion, or else for its vessel, or else for its case; or -1.
int ost_directory_find(const ost_directory *directory, ost_subject subject);

// Adds the columns of the table at `path`. With `measured`, which names its FFR, a row serves only one
// lesion.
ost_status ost_cohort_join(ost_run *run, const char *path, const char *measured, ost_cohort *cohort,
                           json_t *unmatched);

// Refuses a lesion that two of the stacked tables both hold.
ost_status ost_cohort_check_repeats(const ost_run *run, const ost_cohort *cohort);

#endif
