// A rename pins a name to a place. Flow goes by territory, so a main vessel is steered through its pins, and
// its branches are then named as usual. Any other vessel is only relabelled.
#include "anatomy/corrections/edits.h"

#include <stdio.h>
#include <string.h>

// The side that has a main vessel of this name, if any.
static ost_side side_of(const char *name) {
    if (strcmp(name, "LM") == 0 || strcmp(name, "LAD") == 0 || strcmp(name, "LCx") == 0) {
        return OST_SIDE_LEFT;
    }
    return strcmp(name, "RCA") == 0 ? OST_SIDE_RIGHT : OST_SIDE_UNKNOWN;
}

ost_status ost_renames_pin(const ost_run *run, ost_rooted *view, ost_ostia *ostia, ost_naming *naming) {
    OST_EACH_EDIT(run, OST_EDIT_RENAME, edit) {
        ost_pin pin = {.edit = edit};
        OST_TRY(ost_edit_node(run, edit, view->skeleton, edit->at, &pin.node));
        OST_APPEND(view->skeleton->arena, naming->pins, naming->pin_count, pin);
        ost_rooted_from(view, pin.node);
        for (int o = 0; o < ostia->count && side_of(edit->name); o++) {
            bool is_own = view->parent[ostia->found[o].node] != OST_UNREACHED;
            ostia->found[o].side = is_own ? side_of(edit->name) : ostia->found[o].side;
        }
    }
    OST_CHECK_MEMORY(view->skeleton->arena, run->error);
    return OST_OK;
}

int ost_pins_vote(const ost_naming *naming, const ost_rooted *view, int tip, const char *name) {
    int votes = 0;
    for (int p = 0; p < naming->pin_count; p++) {
        const char *wanted = naming->pins[p].edit->name;
        for (int node = tip; node >= 0 && strcmp(wanted, "LM") != 0; node = view->parent[node]) {
            votes += node != naming->pins[p].node ? 0 : strcmp(wanted, name) == 0 ? 1 : -1;
        }
    }
    return votes;
}

// The name that a node has: the left main is the start of the LAD's course.
static const char *name_at(const ost_plan *plan, const ost_course *course, int node) {
    for (int c = 0; c < plan->course_count; c++) {
        const ost_course *lcx = &plan->courses[c];
        if (!lcx->ends_left_main || &plan->courses[lcx->parent] != course) {
            continue;
        }
        for (int i = 0; i == 0 || course->nodes[i - 1] != lcx->nodes[0]; i++) {
            if (course->nodes[i] == node) {
                return "LM";
            }
        }
    }
    return course->vessel.name;
}

// What follows `stem` in the name of that vessel or of a branch named after it, as "D1.2" is; or NULL.
static const char *ending_after(const char *name, const char *stem) {
    const size_t length = strlen(stem);
    return strncmp(name, stem, length) == 0 && (!name[length] || name[length] == '.') ? name + length : NULL;
}

// A vessel that had the name takes this one's, so that names stay unique.
static void swap_names(ost_plan *plan, const ost_course *renamed, const char *wanted) {
    const ost_vessel before = renamed->vessel;
    const ost_territory left = wanted[0] == 'D'                ? OST_TERRITORY_LAD
                               : strncmp(wanted, "OM", 2) == 0 ? OST_TERRITORY_LCX
                                                               : before.territory;
    const ost_territory territory = strncmp(wanted, "Ramus", 5) == 0          ? OST_TERRITORY_RAMUS
                                    : before.territory == OST_TERRITORY_RAMUS ? left
                                                                              : before.territory;
    const bool is_nested = ending_after(wanted, before.name) || ending_after(before.name, wanted);
    for (ost_course *course = plan->courses; course < plan->courses + plan->course_count; course++) {
        const ost_vessel old = course->vessel;
        const char *own = ending_after(old.name, before.name), *other = ending_after(old.name, wanted);
        own = is_nested && own && *own ? NULL : own; // "D1" and "D1.1" change places, and no others
        other = is_nested && other && *other ? NULL : other;
        if (own || other) {
            snprintf(course->vessel.name, sizeof old.name, "%.15s%.15s", own ? wanted : before.name,
                     own ? own : other);
            course->vessel.territory = own ? territory : old.territory;
        }
    }
}

ost_status ost_renames_finish(const ost_run *run, const ost_naming *naming) {
    // The second round finds a name that a later pin took away.
    for (int step = 0; step < 2 * naming->pin_count; step++) {
        const ost_pin *pin = &naming->pins[step % naming->pin_count];
        const ost_course *course = ost_course_at(naming->plan, pin->node);
        if (!course) {
            return ost_misfit(run, pin->edit, "it is on a piece that no ostium feeds");
        }
        const char *name = name_at(naming->plan, course, pin->node), *wanted = pin->edit->name;
        if (strcmp(name, wanted) == 0) {
            continue;
        }
        if (side_of(name) || side_of(wanted) || step >= naming->pin_count) {
            return ost_misfit(run, pin->edit, "the tree has no way to make that part of the %s the %s%s",
                              name, wanted, naming->pin_count > 1 ? " and keep the other names given" : "");
        }
        swap_names(naming->plan, course, wanted);
    }
    return OST_OK;
}
