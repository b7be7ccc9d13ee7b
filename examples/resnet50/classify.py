"""Classifies a photograph with pretrained ResNet-50, and checks Frit's top five against JAX's.

The network is exported once, with a symbolic batch, and one module serves every batch size.
"""

import argparse
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from resnet50 import CROPPED, DEVIATION, MEAN, RESIZED, Floats, Parameters, download, resnet50
from safetensors.numpy import save_file

BATCHES = 1, 3, 8
TOLERANCE = 1e-3  # on logits, which are of the order of 10


def export(parameters: Parameters, program: Path, weights: Path) -> None:
    shape = jax.export.symbolic_shape(f"batch, 3, {CROPPED}, {CROPPED}")
    exported = jax.export.export(resnet50)(parameters, jax.ShapeDtypeStruct(shape, jnp.float32))
    program.write_text(exported.mlir_module())
    save_file(parameters, weights)


def crops(path: Path) -> Floats:
    """Eight crops, so that no two rows of a batch are alike. The first is the usual central one."""
    photograph = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
    width, height = (RESIZED * side // min(photograph.size) for side in photograph.size)
    resized = photograph.resize((width, height), Image.Resampling.BICUBIC)
    pixels = (np.asarray(resized) / 255 - MEAN) / DEVIATION
    top, left = (height - CROPPED) // 2, (width - CROPPED) // 2
    corners = [(top + down, left + right) for down in (0, -16, 16) for right in (0, -16, 16)]
    images = np.stack([pixels[y : y + CROPPED, x : x + CROPPED] for y, x in corners[:8]])
    return np.ascontiguousarray(images.transpose(0, 3, 1, 2), np.float32)


def top_five(logits: Floats) -> NDArray[np.intp]:
    return np.argsort(-logits)[..., :5]


def run(*command: str | Path) -> None:
    print("$", *command, flush=True)
    if subprocess.run(command, check=False).returncode != 0:
        sys.exit(1)


def parse_options() -> argparse.Namespace:
    sample = Path(str(files("sklearn.datasets.images") / "china.jpg"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photograph", nargs="?", type=Path, default=sample)
    parser.add_argument("--frit", type=Path, default="build/frit", help="default: %(default)s")
    parser.add_argument("--device", default="cpu", help="such as vulkan; default: %(default)s")
    parser.add_argument(
        "--folder", type=Path, default="build/resnet50", help="for the files; default: %(default)s"
    )
    options = parser.parse_args()
    for path in options.photograph, options.frit:
        if not path.is_file():
            parser.error(f"{path} is not a file")
    return options


def main() -> int:
    options = parse_options()
    images = crops(options.photograph)
    parameters, classes = download()

    folder = options.folder
    folder.mkdir(parents=True, exist_ok=True)
    program, weights, module = (folder / f"resnet50.{x}" for x in ("mlir", "safetensors", "frit"))
    export(parameters, program, weights)
    device = f"--device={options.device}"
    run(options.frit, "compile", program, device, f"--parameters={weights}", "-o", module)

    expected = np.asarray(resnet50(parameters, images))
    failed = False
    for batch in BATCHES:
        inputs, outputs = folder / f"images{batch}.npy", folder / f"logits{batch}.npy"
        np.save(inputs, images[:batch])
        run(options.frit, "run", module, device, f"--input=@{inputs}", f"--output=@{outputs}")
        logits = np.load(outputs)
        same = np.array_equal(top_five(logits), top_five(expected[:batch]))
        error = np.abs(logits - expected[:batch]).max()
        verdict = "the same top five as JAX" if same else "NOT the top five of JAX"
        print(f"batch {batch}: {verdict}; logits differ by at most {error:.1e}")
        failed |= not (same and error <= TOLERANCE)

    print(f"\n{options.photograph.name}\n   Frit     JAX")
    chances, expected_chances = jax.nn.softmax(logits[0]), jax.nn.softmax(expected[0])
    for index in top_five(logits[0]):
        print(f"{chances[index]:7.2%} {expected_chances[index]:7.2%}  {classes[index]}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
