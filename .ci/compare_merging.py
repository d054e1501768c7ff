"""Renders each glTF file in a directory merged and unbatched, and fails if the two images differ."""

import importlib
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy

# Debian's Pillow has no type hints.
Image: Any = importlib.import_module("PIL.Image")

# A few pixels may differ, because opaque surfaces at equal depth are unordered and rounding can move an edge.
MAX_DIFFERING_FRACTION = 0.001
MAX_CHANNEL_DIFFERENCE = 2


def render_model(throng: str, model: Path, batching: str, output_directory: str) -> Any:
    """Returns the rendered image as an array of rows, columns and channels."""
    image_path = Path(output_directory, f"{batching}.png")
    command = [throng, "render", str(model), "-o", str(image_path), "--size", "192x192", "--batching", batching]
    subprocess.run(command, check=True, capture_output=True)
    return numpy.asarray(Image.open(image_path), dtype=int)


def main(throng: str, model_directory: str) -> int:
    models = sorted(path for path in Path(model_directory).rglob("*") if path.suffix in (".gltf", ".glb"))
    failure_count = 0
    with tempfile.TemporaryDirectory() as output_directory:
        for model in models:
            merged = render_model(throng, model, "merging", output_directory)
            unbatched = render_model(throng, model, "off", output_directory)
            differing_fraction = float((abs(merged - unbatched).max(axis=2) > MAX_CHANNEL_DIFFERENCE).mean())
            if differing_fraction > MAX_DIFFERING_FRACTION:
                print(f"{model}: {differing_fraction:.2%} of the pixels differ")
                failure_count += 1
    print(f"{len(models) - failure_count} of {len(models)} files render the same merged and unbatched")
    return int(failure_count > 0 or not models)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
