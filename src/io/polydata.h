// What the readers of surfaces and centerlines share.
#ifndef OST_IO_POLYDATA_H
#define OST_IO_POLYDATA_H

#include "io/file.h"
#include "io/geometry.h"

enum {
    OST_MAX_GEOMETRY_SIZE = 512 << 20, // bytes
    OST_MAX_TRIANGLES = 5000000,
    OST_MAX_POINTS = 3 * OST_MAX_TRIANGLES, // and as many corners of cells
};

// The point arrays that bear on a centerline's radius.
typedef enum ost_role {
    OST_ROLE_SPHERE_RADIUS,
    OST_ROLE_RADIUS,
    OST_ROLE_DIAMETER,
    OST_ROLE_SECTION_AREA,
    OST_ROLE_SECTION_CLOSED,
    OST_ROLE_SECTION_BIFURCATION,
    OST_ROLE_BIFURCATION_ID,
    OST_ROLE_FFR,
    OST_ROLE_COUNT,
} ost_role;

typedef enum ost_cell_kind { OST_LINES, OST_POLYGONS, OST_STRIPS, OST_CELL_KIND_COUNT } ost_cell_kind;

// Numbers just as the file gave them, so still to be checked.
typedef struct ost_cells {
    int count, corner_count;
    double *ends;    // [count]: where each cell stops in `corners`
    double *corners; // [corner_count]
} ost_cells;

// One piece of VTK polydata.
typedef struct ost_piece {
    int point_count;
    double *coordinates; // [point_count][3]
    ost_cells cells[OST_CELL_KIND_COUNT];
    double *arrays[OST_ROLE_COUNT]; // each NULL or [point_count]
    char array_names[300];          // of every point array, for messages
} ost_piece;

typedef struct ost_geometry_reader {
    ost_run *run;
    ost_arena *arena; // owns the geometry
    const char *path;
    ost_bytes file;
    ost_geometry *geometry;
} ost_geometry_reader;

#define ost_bad_geometry(reader, ...) ost_bad_file((reader)->run->error, (reader)->path, __VA_ARGS__)

ost_status ost_stl_read(ost_geometry_reader *reader);
ost_status ost_vtp_read(ost_geometry_reader *reader);
ost_status ost_vtk_legacy_read(ost_geometry_reader *reader);

// Sets the frame if `text` starts with LPS or RAS.
void ost_geometry_set_frame(ost_geometry *geometry, const char *text);

// Sets the frame if the first `size` bytes of `text` hold Slicer's SPACE=LPS or SPACE=RAS.
void ost_geometry_find_frame(ost_geometry *geometry, const char *text, size_t size);

// Fails unless `count` is a whole number up to `most`. `what` is a plural noun.
ost_status ost_geometry_check_count(const ost_geometry_reader *reader, double count, int most,
                                    const char *what);

// Records a point array's name. Returns where its values belong, or NULL if they are not needed.
double **ost_piece_array(ost_piece *piece, const char *name, double components);

// Fails unless the offsets rise and every corner is one of the points.
ost_status ost_cells_check(const ost_geometry_reader *reader, const ost_cells *cells, int point_count);

// Checks a piece, and adds its triangles or, if `as_surface` is false, its lines to the geometry.
ost_status ost_piece_add(ost_geometry_reader *reader, const ost_piece *piece, bool as_surface);

// Fills radius[point_count] from the piece's best arrays. Only the first piece adds a remark.
ost_status ost_piece_radius(ost_geometry_reader *reader, const ost_piece *piece, double *radius);

#endif
