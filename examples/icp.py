"""icp.py [SOURCE TARGET]: aligns two clouds, and draws them before and after in icp.png.

The files are PLY, or text with x, y and z first or named in a header. Without them it makes up two
scans of a terrain. It prints the matrix that takes the source to the target.
It needs Matplotlib.
"""

import sys

import numpy as np
import upsweep as ups
from cloud_file import read_cloud
from matplotlib.figure import Figure

REACH = 1.0  # Points further apart than this are not each other's match.
MOST_STEPS = 50


def rotation(vector):
    """About that axis, by its length."""
    angle = np.linalg.norm(vector)
    cross = np.cross(np.eye(3), vector / (angle or 1))
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross


def make_up_clouds():
    x, y = np.random.default_rng(0).uniform(-10, 10, (2, 100_000))
    hills = np.column_stack([x, y, np.sin(x) * np.cos(y / 2)])
    return (hills[::2] - [0.4, -0.3, 0.1]) @ rotation(np.array([0, 0.02, 0.1])), hills[1::2]


def normals_of(cloud, points):
    """The direction in which each point's neighbours spread least."""
    patches = cloud[points.nearest(None, min(20, len(cloud)))[1]]
    patches -= patches.mean(axis=1, keepdims=True)
    return np.linalg.eigh(patches.transpose(0, 2, 1) @ patches)[1][:, :, 0]


def align(source, target):
    """Each step matches points, and solves for the small motion that puts them on their planes."""
    points = ups.PointSet(target)
    normals = normals_of(target, points)
    centre = target.mean(axis=0)  # Turning about it keeps map coordinates well conditioned.
    turn, shift = np.eye(3), np.zeros(3)
    for step in range(MOST_STEPS):
        moved = source @ turn.T + shift
        distances, ids = (it[:, 0] for it in points.nearest(moved, 1, radius=REACH))
        matched = ids >= 0
        if not matched.any():
            sys.exit(f"no point of the source is within {REACH} of the target")
        print(f"step {step:2}: {matched.sum()} matches, {distances[matched].mean():.4f} apart")
        moved, ids = moved[matched], ids[matched]
        slopes = np.hstack([np.cross(moved - centre, normals[ids]), normals[ids]])
        gaps = np.einsum("ij,ij->i", target[ids] - moved, normals[ids])
        motion = np.linalg.lstsq(slopes, gaps, rcond=None)[0]
        small = rotation(motion[:3])
        turn, shift = small @ turn, small @ (shift - centre) + centre + motion[3:]
        if np.abs(motion).max() < 1e-4:
            break
    return turn, shift


def draw(before, after, target):
    figure = Figure(figsize=(14, 7), layout="constrained")
    (left, bottom, _), (right, top, _) = np.percentile(target, [1, 99], axis=0)
    for axes, title, source in zip(
        figure.subplots(1, 2), ("before", "after"), (before, after), strict=True
    ):
        for cloud, name in ((target, "target"), (source, "source")):
            axes.scatter(cloud[:, 0], cloud[:, 1], s=0.5, linewidths=0, label=name)
        axes.set(title=title, aspect="equal", xlim=(left, right), ylim=(bottom, top))
        axes.legend(loc="upper right", markerscale=8)
    figure.savefig("icp.png", dpi=120)


def main():
    if len(sys.argv) not in (1, 3):
        sys.exit(__doc__)
    try:
        clouds = [read_cloud(path) for path in sys.argv[1:]] or make_up_clouds()
    except (OSError, ValueError) as error:
        sys.exit(str(error))
    # A scanner writes the origin or NaN for a beam that did not come back.
    source, target = (
        it[it.any(axis=1) & np.isfinite(it).all(axis=1)].astype(float) for it in clouds
    )
    turn, shift = align(source, target)
    draw(source, source @ turn.T + shift, target)
    matrix = np.vstack([np.column_stack([turn, shift]), [0, 0, 0, 1]])
    np.savetxt(sys.stdout, matrix, "%16.12f")  # Map coordinates multiply its rounding by millions.


if __name__ == "__main__":
    main()
