// The stages from an input to its anatomy.
#include "anatomy/anatomy.h"

#include "anatomy/centerline/aorta.h"
#include "anatomy/centerline/assemble.h"
#include "anatomy/centerline/contacts.h"
#include "anatomy/centerline/lines.h"
#include "anatomy/centerline/trace.h"
#include "anatomy/corrections/edits.h"
#include "anatomy/doubts.h"
#include "anatomy/lesions.h"
#include "anatomy/lumen/mask_wall.h"
#include "anatomy/lumen/tubes.h"
#include "io/input.h"

#include <string.h>

#define TRACING_MM 0.4    // voxels of a surface, which only have to find its vessels
#define COARSEST_MM 0.42  // the voxel of a usual CT; larger triangles are a drawn shape, not its steps
#define MOST_VOXELS 1.5e6 // beyond this, tracing uses larger ones
#define OVERLAP 0.002     // of a surface's volume; with more, its parts pass through each other

// The voxel that marching cubes would make these triangles from.
static double mesh_voxel(const ost_mesh *mesh) {
    double volume, area;
    ost_surface_measure(mesh, &volume, &area);
    return sqrt(3 * area / mesh->triangle_count);
}

// The skeleton's arena owns the graph. Sheets are cut from the solid, which is then traced afresh.
static ost_status find_skeleton(ost_run *run, const ost_source *source, ost_solid *solid, bool cuts_sheets,
                                ost_voxel_graph *graph, ost_skeleton *skeleton) {
    ost_arena *arena = skeleton->arena;
    for (;; cuts_sheets = false) {
        OST_TRY(ost_solid_repair(run, arena, solid));
        OST_TRY(ost_voxel_graph_make(run, arena, solid, graph));
        bool *is_aorta = OST_NEW(arena, bool, graph->count + 1),
             *in_sheet = OST_NEW(arena, bool, graph->count);
        OST_CHECK_MEMORY(arena, run->error);
        // With prescribed flows, a wide vessel is a vessel like any other.
        if (!run->options.ends[0] && !source->lacks_aorta) {
            OST_TRY(ost_aorta_find(run, graph, is_aorta, &skeleton->has_aorta));
        }
        int remarks_before = run->remark_count;
        OST_TRY(ost_trace(run, graph, is_aorta, cuts_sheets ? in_sheet : NULL, skeleton));
        const bool *first = memchr(in_sheet, true, (size_t)graph->count);
        if (!first) {
            return OST_OK;
        }
        ost_vec3 at = ost_solid_voxel_position(solid, (int)(first - in_sheet));
        run->remark_count = remarks_before;
        ost_remark_add(
            run, OST_NOTE, "sheet_cut",
            "Left out flat dead ends, such as patches of aortic wall; one is at (%.0f, %.0f, %.0f) mm.", at.x,
            at.y, at.z);
        OST_TRY(ost_solid_remove(arena, solid, in_sheet, run->error));
        *skeleton = (ost_skeleton){.arena = arena};
    }
}

// A first tracing tells where the two sides of each gap are, and how they run.
static ost_status bridge_solid(ost_run *run, const ost_source *source, ost_arena *arena, ost_solid *solid) {
    ost_run unheard = {.options = run->options, .arena = arena, .error = run->error};
    ost_voxel_graph graph;
    ost_skeleton skeleton = {.arena = arena};
    OST_TRY(find_skeleton(&unheard, source, solid, false, &graph, &skeleton));
    return ost_bridges_build(run, &skeleton, solid);
}

// The wall is the source's own, unless it has to be made from `solid`.
static ost_status trace_solid(ost_run *run, const ost_source *source, const ost_positions *ostia,
                              ost_solid *solid, bool needs_wall, ost_anatomy *anatomy) {
    OST_SCRATCH(scratch);
    ost_voxel_graph graph;
    ost_skeleton skeleton = {.arena = scratch};
    ost_plan plan;
    OST_TRY(ost_next_edit(run, OST_EDIT_BRIDGE, NULL) ? bridge_solid(run, source, scratch, solid) : OST_OK);
    OST_TRY(find_skeleton(run, source, solid, !run->options.ends[0], &graph, &skeleton));
    bool *is_seam = OST_NEW(scratch, bool, graph.count);
    OST_CHECK_MEMORY(scratch, run->error);
    OST_TRY(ost_plan_make(run, &skeleton, ostia, &plan));
    anatomy->has_aorta = skeleton.has_aorta;

    if (needs_wall && plan.cut_count) {
        OST_TRY(ost_contacts_seams(&graph, &skeleton, is_seam, run->error));
        OST_TRY(ost_solid_remove(scratch, solid, is_seam, run->error));
    }
    ost_arena_drop(scratch, graph.neighbour);
    if (needs_wall) {
        anatomy->voxel_mm = ost_lattice_spacing(&solid->lattice);
        OST_TRY(ost_mask_wall(run, run->arena, solid, source->kind == OST_SOURCE_MASK ? &source->mask : NULL,
                              &anatomy->wall));
    }
    ost_wall_index wall;
    OST_TRY(ost_wall_index_make(run, scratch, &anatomy->wall, &wall));
    ost_grain grain = {needs_wall ? anatomy->voxel_mm : ost_min(mesh_voxel(&anatomy->wall), COARSEST_MM),
                       anatomy->voxel_mm};
    return ost_tree_assemble(run, &skeleton, &plan, &wall, grain, &anatomy->tree);
}

static ost_status from_mask(ost_run *run, const ost_source *source, const ost_positions *ostia,
                            ost_anatomy *anatomy) {
    OST_SCRATCH(scratch);
    ost_solid solid;
    OST_TRY(ost_solid_from_mask(scratch, &source->mask, OST_HALF_SHARE, &solid, run->error));
    return trace_solid(run, source, ostia, &solid, true, anatomy);
}

static ost_status from_surface(ost_run *run, const ost_source *source, const ost_positions *ostia,
                               ost_anatomy *anatomy) {
    OST_SCRATCH(scratch);
    const ost_mesh *surface = &source->surface;
    double volume, area, overlap;
    ost_surface_measure(surface, &volume, &area);
    double coarsest = cbrt(volume / MOST_VOXELS),
           spacing = ost_max(ost_min(TRACING_MM, 4 * volume / area / 7), coarsest);
    ost_solid solid;
    OST_TRY(ost_solid_from_mesh(scratch, surface, spacing, &solid, &overlap, run->error));
    if (overlap > OVERLAP || ost_next_edit(run, OST_EDIT_BRIDGE, NULL)) {
        const char *why =
            overlap > OVERLAP ? "Parts of the surface pass through each other" : "A gap is bridged";
        spacing = ost_max(spacing / 3, coarsest / 1.5);
        OST_TRY(ost_solid_from_mesh(scratch, surface, spacing, &solid, &overlap, run->error));
        ost_remark_add(run, OST_NOTE, "surface_rebuilt", "%s, so the lumen was rebuilt from %.2f mm voxels.",
                       why, spacing);
        return trace_solid(run, source, ostia, &solid, true, anatomy);
    }
    anatomy->wall = *surface;
    anatomy->wall.vertices =
        ost_arena_copy(run->arena, surface->vertices, surface->vertex_count * sizeof(ost_vec3));
    anatomy->wall.triangles =
        ost_arena_copy(run->arena, surface->triangles, surface->triangle_count * sizeof(ost_triangle));
    OST_CHECK_MEMORY(run->arena, run->error);
    return trace_solid(run, source, ostia, &solid, false, anatomy);
}

static ost_status from_lines(ost_run *run, const ost_source *source, const ost_positions *ostia,
                             ost_anatomy *anatomy) {
    OST_SCRATCH(scratch);
    ost_skeleton skeleton = {.arena = scratch};
    ost_plan plan;
    OST_TRY(ost_skeleton_from_lines(&source->lines, source->kind == OST_SOURCE_TABLE, &skeleton, run->error));
    if (!run->options.ends[0]) {
        OST_TRY(ost_aorta_drop_nodes(&skeleton, run->error));
    }
    if (source->kind == OST_SOURCE_LINES) {
        OST_TRY(ost_lines_mend_ends(run, &skeleton, source->lines.is_inscribed));
    }
    OST_TRY(ost_bridges_build(run, &skeleton, NULL));
    OST_TRY(ost_plan_make(run, &skeleton, ostia, &plan));
    OST_TRY(ost_tree_assemble(run, &skeleton, &plan, NULL, (ost_grain){0}, &anatomy->tree));
    anatomy->has_aorta = skeleton.has_aorta;
    return ost_tubes_wall(run, run->arena, &anatomy->tree, OST_TRIANGLES_TO_SHOW, &anatomy->wall);
}

ost_status ost_anatomy_make(ost_run *run, const ost_source *source, const ost_positions *ostia,
                            ost_anatomy *anatomy) {
    *anatomy = (ost_anatomy){.source = source->kind};
    OST_TRY(source->kind == OST_SOURCE_MASK      ? from_mask(run, source, ostia, anatomy)
            : source->kind == OST_SOURCE_SURFACE ? from_surface(run, source, ostia, anatomy)
                                                 : from_lines(run, source, ostia, anatomy));
    OST_TRY(ost_reference_fit(&anatomy->tree, run->error));
    OST_TRY(ost_lesions_find(run, &anatomy->tree));
    return ost_doubts_raise(run, anatomy);
}

ost_status ost_anatomy_read(ost_run *run, const char *const *paths, int path_count,
                            const ost_positions *ostia, ost_anatomy *anatomy) {
    OST_SCRATCH(scratch);
    ost_source source;
    ost_status status = ost_source_read(run, scratch, paths, path_count, &source);
    status = status ? status : ost_anatomy_make(run, &source, ostia, anatomy);
    // The stages do not know where their input came from; the readers name their own files.
    bool is_named = !run->error || status != OST_BAD_INPUT;
    for (int p = 0; p < path_count && !is_named; p++) {
        is_named = strstr(run->error->message, ost_input_name(paths[p]));
    }
    if (!is_named) {
        ost_error cause = *run->error;
        ost_error_set(run->error, status, "%s: %s", ost_input_name(paths[0]), cause.message);
    }
    return status;
}
