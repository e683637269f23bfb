// A bridge is a tube that leaves each side of a gap in that side's direction, and with its calibre.
#include "anatomy/corrections/edits.h"

#define LONGEST_MM 30.0 // over more, the vessel's course would be a guess
#define AT_END_MM 4.0   // past its radius; a place this near a tip means the tip
#define SET_BACK_MM 1.5 // past its radius, from a tip to the first whole section
#define SLAB_MM 1.0     // half the thickness of the slab that gives a section
#define STEP_MM 0.2

// One side of a gap.
typedef struct pier {
    int node;
    bool is_end;      // otherwise the side of a vessel, as where a branch is lost at its origin
    ost_vec3 centre;  // inside the lumen
    ost_vec3 heading; // of an end, into the gap
    double radius;
} pier;

// Calls `visit` for each voxel of the lattice, short of its margin, whose centre is in the ball.
typedef void visitor(void *context, int i, int row, ost_vec3 position);
static void visit_ball(const ost_solid *solid, ost_vec3 centre, double radius, visitor *visit,
                       void *context) {
    const ost_lattice *lattice = &solid->lattice;
    const ost_vec3 middle = ost_lattice_locate(lattice, centre);
    int low[3], high[3];
    for (int a = 0; a < 3; a++) {
        double reach = 1.5 * radius / v3_length(lattice->to_patient.step[a]) + 1; // with room for a shear
        low[a] = (int)ost_max(middle.axis[a] - reach, OST_LATTICE_MARGIN);
        high[a] = (int)ost_min(middle.axis[a] + reach, lattice->size[a] - 1 - OST_LATTICE_MARGIN);
    }
    for (int k = low[2]; k <= high[2]; k++) {
        for (int row = low[1] + k * lattice->size[1]; row <= high[1] + k * lattice->size[1]; row++) {
            for (int i = low[0]; i <= high[0]; i++) {
                ost_vec3 position = ost_solid_position(solid, i, row);
                if (v3_distance(position, centre) <= radius) {
                    visit(context, i, row, position);
                }
            }
        }
    }
}

typedef struct slab {
    const ost_solid *solid;
    const pier *end;
    double weight;
    ost_vec3 sum;
} slab;

static void weigh_voxel(void *context, int i, int row, ost_vec3 position) {
    slab *s = context;
    double weight = 1 - fabs(v3_dot(v3_sub(position, s->end->centre), s->end->heading)) / SLAB_MM;
    if (weight > 0 && ost_solid_find(s->solid, i, row) >= 0) {
        s->weight += weight;
        s->sum = v3_step(s->sum, position, weight);
    }
}

// A skeleton's radius is too rough: a bridge that is a fifth too narrow would pass for a lesion.
static void measure_end(const ost_solid *solid, pier *end) {
    slab s = {.solid = solid, .end = end};
    visit_ball(solid, end->centre, 1.5 * end->radius + SLAB_MM, weigh_voxel, &s);
    if (s.weight > 0) {
        end->centre = v3_scale(s.sum, 1 / s.weight);
        end->radius = sqrt(s.weight * fabs(ost_affine_volume(&solid->lattice.to_patient)) / SLAB_MM / M_PI);
    }
}

static pier pier_at(ost_rooted *view, int node, const ost_solid *solid) {
    const ost_node *nodes = view->skeleton->nodes;
    pier found = {.node = node, .centre = nodes[node].position, .radius = nodes[node].radius};
    ost_rooted_from(view, node);
    for (int i = 0; i < view->count && !found.is_end; i++) {
        found.is_end = view->distance[view->order[i]] < nodes[node].radius + AT_END_MM &&
                       ost_skeleton_degree(view->skeleton, view->order[i]) == 1;
        found.node = found.is_end ? view->order[i] : node;
    }
    if (found.is_end) {
        ost_rooted_from(view, found.node);
        found.radius = solid ? ost_rooted_calibre(view, found.node, 1, 6, 0.5) : nodes[found.node].radius;
        const int inner = ost_rooted_ahead(view, found.node, solid ? found.radius + SET_BACK_MM : 0);
        found.centre = nodes[inner].position;
        found.heading = v3_unit(ost_rooted_offset(view, ost_rooted_ahead(view, inner, 3),
                                                  ost_rooted_behind(view, inner, SLAB_MM)));
    }
    if (found.is_end && solid) {
        measure_end(solid, &found);
    }
    return found;
}

// Hermite's cubic. An end that points away from the other side is no guide.
static ost_vec3 along_bridge(const pier *a, const pier *b, double t) {
    const ost_vec3 chord = v3_sub(b->centre, a->centre);
    const double length = v3_length(chord);
    ost_vec3 bend_a = v3_sub(v3_scale(a->heading, length), chord),
             bend_b = v3_sub(v3_scale(b->heading, -length), chord), place = v3_step(a->centre, chord, t);
    place = v3_step(place, bend_a, v3_length(bend_a) < 0.9 * length ? t * (1 - t) * (1 - t) : 0);
    return v3_step(place, bend_b, v3_length(bend_b) < 0.9 * length ? -t * t * (1 - t) : 0);
}

typedef struct painting {
    ost_arena *arena;
    ost_span *spans;
    int count;
} painting;

static void paint_voxel(void *context, int i, int row, ost_vec3 position) {
    (void)position;
    painting *paint = context;
    OST_APPEND(paint->arena, paint->spans, paint->count, (ost_span){row, i, i + 1, 0});
}

static void lay_bridge(ost_run *run, const ost_edit *edit, pier a, pier b, ost_skeleton *skeleton,
                       const ost_solid *solid, painting *paint) {
    const double least = ost_min(a.radius, b.radius), given = edit->diameter_mm / 2;
    const double from = given > 0 ? given : a.is_end ? a.radius : b.is_end ? b.radius : least;
    const double to = given > 0 ? given : b.is_end ? b.radius : from;
    const int steps = (int)(v3_distance(a.centre, b.centre) / STEP_MM) + 1;
    int last = a.node;
    for (int s = !solid; s < steps + !!solid; s++) {
        const double t = (double)s / steps, radius = from + t * (to - from);
        if (solid) { // a ball under a voxel wide could miss them all
            visit_ball(solid, along_bridge(&a, &b, t),
                       ost_max(radius, 0.9 * ost_lattice_spacing(&solid->lattice)), paint_voxel, paint);
        } else {
            last = ost_skeleton_add(skeleton, along_bridge(&a, &b, t), radius, last);
        }
    }
    if (!solid) {
        ost_skeleton_join(skeleton, last, b.node);
    }
    ost_remark_add(
        run, OST_WARNING, "gap_bridged",
        "Correction %d bridges a gap at (%.1f, %.1f, %.1f) mm with a tube %.1f mm wide. If the vessel "
        "is narrower there, FFR past it is too high.",
        edit->number, edit->at.x, edit->at.y, edit->at.z, from + to);
}

// A centerline file marks where each of its lines starts, but a piece that is now fed has no ostium.
static void unmark_far_side(ost_skeleton *skeleton, const pier *a, const pier *b) {
    for (int side = 0; side < 2; side++) {
        ost_node *end = &skeleton->nodes[side ? b->node : a->node];
        end->mark = end->mark == OST_MARK_AORTA ? end->mark : OST_MARK_NONE;
    }
}

static ost_status build_bridge(ost_run *run, const ost_edit *edit, ost_skeleton *skeleton,
                               const ost_solid *solid, painting *paint) {
    ost_rooted view;
    int from, to;
    OST_TRY(ost_edit_node(run, edit, skeleton, edit->at, &from));
    OST_TRY(ost_edit_node(run, edit, skeleton, edit->to, &to));
    OST_TRY(ost_rooted_begin(skeleton, &view, run->error));
    const double length = v3_distance(edit->at, edit->to);
    if (length > LONGEST_MM) {
        return ost_misfit(run, edit, "it is %.0f mm long, and at most %.0f are bridged", length, LONGEST_MM);
    }
    ost_rooted_from(&view, from);
    if (view.parent[to] != OST_UNREACHED && view.distance[to] > 1.5 * length + AT_END_MM) {
        return ost_misfit(run, edit,
                          "its ends are already connected by another way, so it would close a loop");
    }
    if (view.parent[to] != OST_UNREACHED) {
        ost_remark_add(
            run, OST_WARNING, "bridge_needless",
            "Correction %d is a bridge at (%.1f, %.1f, %.1f) mm, where there is no gap. It changes "
            "nothing.",
            edit->number, edit->at.x, edit->at.y, edit->at.z);
        return OST_OK;
    }
    const pier a = pier_at(&view, from, solid), b = pier_at(&view, to, solid);
    unmark_far_side(skeleton, &a, &b);
    lay_bridge(run, edit, a, b, skeleton, solid, paint);
    OST_CHECK_MEMORY(skeleton->arena, run->error);
    return OST_OK;
}

ost_status ost_bridges_build(ost_run *run, ost_skeleton *skeleton, ost_solid *solid) {
    painting paint = {.arena = skeleton->arena};
    for (int s = 0; solid && s < solid->span_count; s++) {
        OST_APPEND(paint.arena, paint.spans, paint.count, solid->spans[s]);
    }
    OST_EACH_EDIT(run, OST_EDIT_BRIDGE, edit) {
        OST_TRY(build_bridge(run, edit, skeleton, solid, &paint));
    }
    if (!solid) {
        return OST_OK;
    }
    const ost_lattice lattice = solid->lattice;
    return ost_solid_from_spans(paint.arena, &lattice, paint.spans, paint.count, solid, run->error);
}
