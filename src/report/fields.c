// What only the 3D model gives: fields for ParaView, and waveforms.
#include "io/file.h"
#include "io/vtk_write.h"
#include "report/findings.h"

ost_status ost_volume_vtu_write(const void *subject, const char *path, ost_error *error) {
    const ost_findings *findings = subject;
    const ost_three_d_fields *fields = &findings->three_d->result.fields;
    const ost_vtk_array arrays[] = {{"pressure_mmhg", OST_VTK_DOUBLE, 1, fields->pressure_mmhg, 0},
                                    {"velocity_m_s", OST_VTK_DOUBLE, 3, fields->velocity_m_s, 0}};
    ost_vtk_data data = {.cell_kind = OST_VTK_HEXAHEDRA,
                         .point_count = fields->point_count,
                         .cell_count = fields->hexahedron_count,
                         .points = fields->points,
                         .connectivity = fields->hexahedra,
                         .point_array_count = OST_COUNT_OF(arrays),
                         .point_arrays = arrays};
    return ost_vtk_write(&data, path, error);
}

ost_status ost_wall_vtp_write(const void *subject, const char *path, ost_error *error) {
    const ost_findings *findings = subject;
    const ost_three_d_fields *fields = &findings->three_d->result.fields;
    const ost_vtk_array arrays[] = {{"wall_shear_stress_pa", OST_VTK_DOUBLE, 3, fields->wall_shear_pa, 0},
                                    {"pressure_mmhg", OST_VTK_DOUBLE, 1, fields->wall_pressure_mmhg, 0}};
    ost_vtk_data data = ost_triangles_of(&findings->domain->surface);
    data.point_array_count = OST_COUNT_OF(arrays);
    data.point_arrays = arrays;
    return ost_vtk_write(&data, path, error);
}

ost_status ost_waveforms_write(const void *subject, const char *path, ost_error *error) {
    const ost_findings *findings = subject;
    const ost_waveforms *waveforms = &findings->three_d->waveforms;
    ost_output output;
    OST_TRY(ost_output_open(&output, path, error));
    ost_output_print(&output, "time_s,vessel,pressure_mmhg,flow_ml_s\n");
    for (int step = 0, k = 0; step < waveforms->step_count; step++) {
        for (int v = 0; v < waveforms->vessel_count; v++, k++) {
            ost_output_print(&output, "%.5f,%s,%.4f,%.5f\n", 1e-3 * (step + 1) * waveforms->step_ms,
                             findings->anatomy.tree.vessels[v].name, waveforms->pressure_mmhg[k],
                             waveforms->flow_ml_s[k]);
        }
    }
    return ost_output_close(&output, error);
}
