"""A CT that owes nothing to Ostium's phantoms: a cylinder, a ball and three tubes with no walls."""

import nibabel
import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree

SPACING = np.array([0.5, 0.5, 0.6])
ORIGIN = np.array([-38.0, -48.0, -46.0])
SHAPE = (176, 160, 120)
AORTA_MM = 15
OSTIA = {"left": (14.5, 4, 8), "right": (-3, -14.7, 4)}
THROAT_MM, MLD_MM = 36, 1.2  # in the LAD, from the ostium

# The course of each, and its first and last diameter.
COURSES = {
    "LAD": ([(12, 3.3, 8), (24, 5, 8), (35, -8, 4), (41, -24, -12), (42, -38, -38)], 4.0, 1.6),
    "LCx": ([(24, 5, 8), (30, 14, 2), (33, 22, -14), (26, 25, -36)], 3.0, 1.6),
    "RCA": ([(-2.5, -12, 4), (-6, -25, 3), (-20, -32, -8), (-30, -20, -28), (-22, 6, -40)], 3.4, 1.7),
}


def tube(knots, first_mm, last_mm):
    """Points 0.1 mm apart, their distances along it, and their radii."""
    chords = np.r_[0, np.cumsum(np.linalg.norm(np.diff(knots, axis=0), axis=1))]
    points = CubicSpline(chords, knots, bc_type="natural")(np.arange(0, chords[-1], 0.1))
    along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))]
    return points, along, np.interp(along, [0, along[-1]], [first_mm, last_mm]) / 2


def arteries(mld_mm=MLD_MM):
    tubes = {name: tube(*course) for name, course in COURSES.items()}
    _, along, radii = tubes["LAD"]
    phase = np.clip((along - 2.6 - THROAT_MM) / 6, -1, 1)
    radii += (mld_mm / 2 - radii) * (1 + np.cos(np.pi * phase)) / 2
    return tubes


def place(name, distance_mm):
    points, along, _ = arteries()[name]
    return points[np.searchsorted(along, distance_mm + 2.6)]


def shares(points, radii):
    """The voxels near a tube, and how much of each lies in it, counted at 27 places."""
    near = np.unique(np.round((points[::8] - ORIGIN) / SPACING).astype(int), axis=0)
    reach = int(radii.max() / 0.5) + 2
    box = np.indices([2 * reach + 1] * 3).reshape(3, -1).T - reach
    numbers = np.unique(np.ravel_multi_index((near[:, None] + box).reshape(-1, 3).T, SHAPE, mode="clip"))
    voxels = np.column_stack(np.unravel_index(numbers, SHAPE))
    distance, nearest = KDTree(points).query(
        ORIGIN + voxels * SPACING, distance_upper_bound=radii.max() + 0.5
    )
    voxels, nearest = voxels[np.isfinite(distance)], nearest[np.isfinite(distance)]
    axis = np.gradient(points, axis=0)[nearest]
    axis /= np.linalg.norm(axis, axis=1, keepdims=True)
    offsets = (ORIGIN + voxels * SPACING - points[nearest])[:, None] + (
        np.indices([3] * 3).reshape(3, -1).T - 1
    ) * SPACING / 3
    along = np.einsum("vpa,va->vp", offsets, axis)
    across = np.sqrt(np.maximum(np.sum(offsets**2, axis=2) - along**2, 0))
    inside = np.clip(0.5 + (radii[nearest, None] - across) / 0.17, 0, 1) * (abs(along) < 0.6)
    return tuple(voxels.T), (inside * (radii[nearest, None] > 0)).mean(axis=1)


def lumen(tubes):
    share = np.zeros(SHAPE, np.float32)
    for points, _, radii in tubes.values():
        voxels, own = shares(points, radii)
        share[voxels] = np.maximum(share[voxels], own)
    return share


def grid():
    return [
        (ORIGIN[a] + SPACING[a] * axis).astype(np.float32)
        for a, axis in enumerate(np.indices(SHAPE, sparse=True))
    ]


def aorta():
    x, y, z = grid()
    return np.clip(0.5 + (AORTA_MM - np.hypot(x, y)) / 0.5, 0, 1) * (z > -6)


def tissues(share, blood=400, around=-80):
    x, y, z = grid()
    chamber = np.clip(0.5 + (17 - np.sqrt((x - 10) ** 2 + (y + 6) ** 2 + (z + 26) ** 2)) / 0.5, 0, 1)
    return around + (blood - around) * np.maximum(np.maximum(aorta(), chamber), share)


def paint(values, points, radius_mm, level):
    voxels, own = shares(points, np.full(len(points), radius_mm))
    values[voxels] += own * (level - values[voxels])


def save(path, values, first=(0, 0, 0)):
    affine = np.diag([*SPACING, 1])
    affine[:3, 3] = ORIGIN + SPACING * first
    image = nibabel.Nifti1Image(values, np.diag([-1, -1, 1, 1]) @ affine)
    image.header.set_xyzt_units("mm")
    nibabel.save(image, path)
    return path


def scanned(values, blur_mm=0.4, noise=20, ringing=0.0):
    blurred = gaussian_filter(values, blur_mm / SPACING, truncate=3)
    if ringing:
        blurred += ringing * (blurred - gaussian_filter(blurred, [0.8 / 0.5, 0.8 / 0.5, 0], truncate=3))
    return (blurred + noise * np.random.default_rng(1).standard_normal(SHAPE, np.float32)).astype(np.int16)
