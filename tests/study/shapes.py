"""Masks and surfaces made and read by NumPy, NiBabel and VTK."""

import nibabel as nib
import numpy as np
import vtk
from vtk.util import numpy_support

TILT = np.array([[0.36, 0.48, -0.8], [-0.8, 0.6, 0.0], [0.48, 0.64, 0.6]]).T


class Mask:
    """A NIfTI mask to draw in, in LPS."""

    def __init__(self, path):
        image = nib.load(path)
        self.values, self.affine = np.asarray(image.dataobj).copy(), image.affine

    def paint(self, centre, radius, value, where=lambda positions: True):
        to_lps = np.diag([-1, -1, 1, 1]) @ self.affine
        middle = np.rint(nib.affines.apply_affine(np.linalg.inv(to_lps), centre)).astype(int)
        reach = int(radius / 0.3) + 2
        index = np.indices([2 * reach + 1] * 3).reshape(3, -1).T - reach + middle
        index = index[((index >= 0) & (index < self.values.shape)).all(axis=1)]
        positions = nib.affines.apply_affine(to_lps, index)
        inside = (np.linalg.norm(positions - centre, axis=1) < radius) & where(positions)
        self.values[tuple(index[inside].T)] = value
        return self

    def join(self, start, end, radius):
        for centre in np.linspace(start, end, int(np.linalg.norm(end - start) / 0.2)):
            self.paint(centre, radius, 1)
        return self

    def save(self, path):
        nib.save(nib.Nifti1Image(self.values, self.affine), path)
        return path


def lesion_radius(z, diameter, stenosis, length):
    return diameter / 2 * (1 - stenosis / 2 * (1 + np.cos(2 * np.pi * z / length)) * (abs(z) < length / 2))


def polydata(points, triangles):
    data = vtk.vtkPolyData()
    data.SetPoints(vtk.vtkPoints())
    data.GetPoints().SetData(numpy_support.numpy_to_vtk(np.ascontiguousarray(points), deep=True))
    cells = vtk.vtkCellArray()
    cells.SetData(3, numpy_support.numpy_to_vtkIdTypeArray(np.array(triangles, np.int64).ravel(), deep=True))
    data.SetPolys(cells)
    return data


def tube(z, radius, capped=True, flatness=1.0, sides=64, turn=TILT):
    """Points and triangles of a tube along turn[:, 2], whose sections have the area pi radius^2."""
    angle = np.arange(sides) * 2 * np.pi / sides
    radius = np.broadcast_to(radius, z.shape) / np.sqrt(np.sinc(2 / sides))
    x, y = np.outer(radius, np.cos(angle)) * flatness**0.5, np.outer(radius, np.sin(angle)) / flatness**0.5
    points = np.stack([x, y, np.outer(z, np.ones(sides))], -1).reshape(-1, 3)
    a = np.arange((len(z) - 1) * sides)
    b = a - a % sides + (a + 1) % sides
    triangles = [np.c_[a, b, b + sides], np.c_[a, b + sides, a + sides]]
    if capped:
        last, centre = len(points) - sides, np.full(sides, len(points))
        triangles += [
            np.c_[b[:sides], a[:sides], centre],
            np.c_[a[:sides] + last, b[:sides] + last, centre + 1],
        ]
        points = np.vstack([points, [0, 0, z[0]], [0, 0, z[-1]]])
    return points @ turn.T, np.vstack(triangles)


def save_surface(path, points, triangles):
    writers = {".stl": vtk.vtkSTLWriter, ".vtp": vtk.vtkXMLPolyDataWriter, ".vtk": vtk.vtkPolyDataWriter}
    writer = writers[path.suffix]()
    writer.SetFileName(str(path))
    writer.SetInputData(polydata(points, triangles))
    if path.suffix != ".vtp":
        writer.SetFileTypeToBinary()
    writer.Write()
    return path


def load_vtp(path):
    reader = vtk.vtkXMLPolyDataReader()
    reader.SetFileName(str(path))
    reader.Update()
    return reader.GetOutput()


def array(data):
    return numpy_support.vtk_to_numpy(data)


def points_of(data):
    return array(data.GetPoints().GetData()).astype(float)


def triangles_of(data):
    return array(data.GetPolys().GetConnectivityArray()).reshape(-1, 3)


def save_ends(path, inlet, outlet, flow):
    rows = [",".join(map(str, [*place, flow])) for place in (inlet, outlet)]
    path.write_text("\n".join(["x_mm,y_mm,z_mm,flow_ml_s", *rows]))
    return path


def assert_same_ffr(result, expected, tolerance):
    assert result.lesions.keys() == expected.lesions.keys()
    for name, lesion in expected.lesions.items():
        assert abs(result.lesions[name]["ffr"] - lesion["ffr"]) <= tolerance, name
