// The skeleton is peeled from its tips until each end has shown a stretch of true tube.
#include "anatomy/centerline/sheets.h"

#include "base/groups.h"

#include <string.h>

#define TUBE_MM 3.0     // of closed sections in a row
#define SHEET_MM 6.0    // of open ones in all; a junction has fewer
#define ARM_MM 1.5      // likewise, for one more arm of a sheet that is known
#define NEAR_MM 6.0     // to that sheet
#define CROSSING_MM 8.0 // of open ones in a row, between two vessels
#define LONGEST_MM 30.0 // a longer dead end is a flattened vessel
#define OPEN_RADII 2.6  // a section is open if the lumen goes on this far to one side,
#define OPEN_MM 2.0     // and this far past the inscribed circle
enum { RAYS = 24, RAY_STEPS = 6 };

typedef struct peel {
    int neighbours; // that are not peeled yet
    int into;       // the neighbour that it was peeled toward
    bool is_peeled, is_open, is_vessel;
    double tube_mm, open_mm, reach_mm; // of all that was peeled into it
} peel;

static bool is_open(const ost_solid *solid, const ost_node *node, ost_vec3 along) {
    ost_vec3 u = v3_perpendicular(along), v = v3_cross(along, u);
    double reach = ost_max(OPEN_RADII * node->radius, node->radius + OPEN_MM);
    for (int ray = 0; ray < RAYS; ray++) {
        ost_vec3 out = v3_step(v3_scale(u, cos(2 * M_PI * ray / RAYS)), v, sin(2 * M_PI * ray / RAYS));
        int step = RAY_STEPS;
        while (step > 0 && ost_solid_holds(solid, v3_step(node->position, out, reach * step / RAY_STEPS))) {
            step--;
        }
        if (step == 0) {
            return true;
        }
    }
    return false;
}

// Returns the neighbour that is left, or -1 if the peeling stops here.
static int peel_node(const ost_solid *solid, const ost_skeleton *skeleton, peel *peels, int node) {
    peel *own = &peels[node];
    own->is_vessel = own->neighbours == 0 || own->reach_mm > LONGEST_MM;
    if (own->is_vessel || own->tube_mm >= TUBE_MM || skeleton->nodes[node].mark) {
        return -1;
    }
    OST_EACH_NEIGHBOUR(skeleton, node, other) {
        own->into = peels[other].is_peeled ? own->into : other;
    }
    peel *next = &peels[own->into];
    ost_vec3 step = v3_sub(skeleton->nodes[own->into].position, skeleton->nodes[node].position);
    double length = v3_length(step);
    own->is_peeled = true;
    own->is_open = length > 0 && is_open(solid, &skeleton->nodes[node], v3_unit(step));
    next->tube_mm = own->is_open ? 0 : own->tube_mm + length;
    next->open_mm += own->open_mm + (own->is_open ? length : 0);
    next->reach_mm = ost_max(next->reach_mm, own->reach_mm + length);
    next->neighbours--;
    return own->into;
}

static bool is_near_sheet(const ost_skeleton *skeleton, const bool *is_sheet, int node) {
    for (int other = 0; other < skeleton->node_count; other++) {
        if (is_sheet[other] &&
            v3_distance(skeleton->nodes[other].position, skeleton->nodes[node].position) < NEAR_MM) {
            return true;
        }
    }
    return false;
}

// One patch may reach both ostia. The way across it is no dead end, but is open for longer than any junction.
static ost_status mark_crossings(const ost_solid *solid, const ost_skeleton *skeleton, peel *peels,
                                 bool *is_sheet, ost_error *error) {
    OST_SCRATCH(scratch);
    const ost_node *nodes = skeleton->nodes;
    int *stretch = ost_groups_new(scratch, skeleton->node_count);
    double *length = OST_NEW(scratch, double, skeleton->node_count);
    OST_CHECK_MEMORY(scratch, error);
    for (int node = 0; node < skeleton->node_count; node++) {
        if (peels[node].is_peeled || peels[node].neighbours != 2 ||
            !is_near_sheet(skeleton, is_sheet, node)) {
            continue;
        }
        int ends[2], count = 0;
        OST_EACH_NEIGHBOUR(skeleton, node, other) {
            if (!peels[other].is_peeled) {
                ends[count++] = other;
            }
        }
        ost_vec3 span = count == 2 ? v3_sub(nodes[ends[0]].position, nodes[ends[1]].position) : v3(0, 0, 0);
        peels[node].is_open = v3_length(span) > 0 && is_open(solid, &nodes[node], v3_unit(span));
        peels[node].open_mm = v3_length(span) / 2;
        for (int e = 0; e < count && peels[node].is_open; e++) {
            if (peels[ends[e]].is_open) {
                ost_groups_join(stretch, node, ends[e]);
            }
        }
    }
    for (int node = 0; node < skeleton->node_count; node++) {
        length[ost_group_of(stretch, node)] +=
            peels[node].is_open && !peels[node].is_peeled ? peels[node].open_mm : 0;
    }
    for (int node = 0; node < skeleton->node_count; node++) {
        is_sheet[node] |= length[ost_group_of(stretch, node)] > CROSSING_MM;
    }
    return OST_OK;
}

ost_status ost_sheets_find(const ost_solid *solid, const ost_skeleton *skeleton, bool *is_sheet,
                           ost_error *error) {
    OST_SCRATCH(scratch);
    peel *peels = OST_NEW(scratch, peel, skeleton->node_count);
    int *queue = OST_NEW(scratch, int, skeleton->node_count), queued = 0;
    OST_CHECK_MEMORY(scratch, error);
    for (int node = 0; node < skeleton->node_count; node++) {
        peels[node].neighbours = ost_skeleton_degree(skeleton, node);
        if (peels[node].neighbours == 1) {
            queue[queued++] = node;
        }
    }
    for (int done = 0; done < queued; done++) {
        int next = peel_node(solid, skeleton, peels, queue[done]);
        if (next >= 0 && peels[next].neighbours == 1) {
            queue[queued++] = next;
        }
    }
    for (int pass = 0; pass < 2; pass++) {
        for (int i = queued - 1; i >= 0; i--) {
            int node = queue[i];
            peel *own = &peels[node];
            if (own->is_peeled) {
                own->is_vessel = peels[own->into].is_vessel;
                bool starts_sheet =
                    own->is_open && (own->open_mm >= SHEET_MM || (pass > 0 && own->open_mm >= ARM_MM &&
                                                                  is_near_sheet(skeleton, is_sheet, node)));
                is_sheet[node] = !own->is_vessel && (is_sheet[own->into] || starts_sheet);
            }
        }
        if (!memchr(is_sheet, true, (size_t)skeleton->node_count)) {
            break;
        }
        if (pass == 0) {
            OST_TRY(mark_crossings(solid, skeleton, peels, is_sheet, error));
        }
    }
    return OST_OK;
}
