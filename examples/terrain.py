"""terrain.py [HEIGHTS]: resamples a height map, and draws it in terrain.png.

The file is a grey image, such as a PGM, PNG or TIFF of any depth, or a NumPy .npy file. A
GeoTIFF's no-data value leaves gaps. Without a file it makes up a terrain. It needs Matplotlib.
"""

import sys

import numpy as np
import upsweep as ups
from matplotlib.colors import LightSource
from matplotlib.figure import Figure
from PIL import Image

SIDE = 600  # Of each view, in samples.
CLOSE_UP = 24  # Items across the enlarged views.
NO_DATA_TAG = 42113  # Where GDAL names the value of a TIFF's gaps.


def read_heights(path):
    if path.lower().endswith(".npy"):
        return np.load(path)
    with Image.open(path) as image:
        if len(image.getbands()) > 1 or image.mode == "P":
            colours = np.asarray(image.convert("RGB"))
            if image.format == "PPM" or np.ptp(colours, axis=2).any():
                raise ValueError("it has colours; save the heights as a grey image")
            return colours[:, :, 0]
        decoder, _, _, settings = image.tile[0]
        if decoder.startswith("ppm") and image.mode != "1":  # Pillow stretches a PGM's range.
            highest = settings[-1]
            return np.rint(np.asarray(image) * (highest / (255 if highest < 256 else 65535)))
        heights = np.asarray(image)
        if image.format == "TIFF" and NO_DATA_TAG in image.tag_v2:
            return np.where(heights == float(image.tag_v2[NO_DATA_TAG]), np.nan, heights)
        return heights


def make_up_heights():
    """Ever finer grids of random heights, each enlarged to the same size."""
    random, line = np.random.default_rng(0), np.arange(256) / 256
    return (
        sum(
            ups.Matrix(random.random((n, n))).sample(n * line[:, None], n * line, edge="wrap") / n
            for n in (4, 8, 16, 32, 64, 128)
        )
        * 2000
    )


def view(terrain, centre, width, degrees=0, **settings):
    """A square of that many items across, turned about its centre."""
    line = np.linspace(-width / 2, width / 2, SIDE)
    down, across = line[:, None], line
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    rows, columns = centre[0] + cos * down + sin * across, centre[1] + cos * across - sin * down
    return terrain.sample(rows, columns, **settings)


def draw(views, low, high):
    figure = Figure(figsize=(11, 11), layout="constrained")
    for axes, (title, heights) in zip(figure.subplots(2, 2).flat, views.items(), strict=True):
        axes.imshow(heights, cmap="gist_earth", vmin=low, vmax=high)
        relief = np.nan_to_num(heights, nan=low) * (SIDE / 8 / (high - low or 1))
        axes.imshow(LightSource().hillshade(relief), cmap="gray", alpha=0.3 * np.isfinite(heights))
        axes.set(title=title, xticks=[], yticks=[])
    figure.savefig("terrain.png", dpi=100)


def main():
    if len(sys.argv) > 2:
        sys.exit(__doc__)
    try:
        heights = read_heights(sys.argv[1]) if sys.argv[1:] else make_up_heights()
        terrain = ups.Matrix(heights)
        if not np.isfinite(heights).any():
            raise ValueError("it holds no height")
    except (OSError, EOFError, TypeError, ValueError, Image.DecompressionBombError) as error:
        sys.exit(f"{sys.argv[1]}: {error}")

    known = np.where(np.isfinite(heights), heights, np.nan)
    low, high = np.nanmin(known), np.nanmax(known)
    peak = np.unravel_index(np.nanargmax(known), known.shape)
    middle, length = (np.array(terrain.shape) - 1) / 2, max(terrain.shape)
    print(f"{terrain.shape[0]} rows and {terrain.shape[1]} columns, from {low:g} to {high:g}")
    print(f"highest at row {peak[0]}, column {peak[1]}; {terrain.sample(*middle):g} in the middle")
    views = {
        "turned, in a border": view(
            terrain, middle, 1.4 * length, 30, edge="border", border=np.nan
        ),
        "mirrored": view(terrain, middle, 2.5 * length, edge="mirror"),
        "the peak, nearest": view(terrain, peak, CLOSE_UP, filter="nearest"),
        "the peak, bilinear": view(terrain, peak, CLOSE_UP),
    }
    draw(views, low, high)


if __name__ == "__main__":
    main()
