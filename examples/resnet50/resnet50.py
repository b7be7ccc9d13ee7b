"""Downloads ResNet-50, and writes classifier.mlir, weights.safetensors and classes.txt to a folder.

The network is plain JAX. The exported program takes a photograph of any size, as it was decoded.
"""

import argparse
import json
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

Floats = NDArray[np.float32]
Parameters = dict[str, Floats]

MODEL = "microsoft/resnet-50"
DEPTHS = 3, 4, 6, 3

# The publisher's preprocessing.
RESIZED, CROPPED = 256, 224
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def convolve(parameters: Parameters, name: str, x: jax.Array, stride: int = 1) -> jax.Array:
    """A convolution and its batch normalisation, on NCHW images."""
    kernel = parameters[f"{name}.convolution.weight"]
    padding = [(size // 2, size // 2) for size in kernel.shape[2:]]
    x = jax.lax.conv_general_dilated(x, jnp.asarray(kernel), (stride, stride), padding)
    mean, variance, scale, bias = (
        parameters[f"{name}.normalization.{part}"][:, None, None]
        for part in ("running_mean", "running_var", "weight", "bias")
    )
    return (x - mean) * (scale * jax.lax.rsqrt(variance + 1e-5)) + bias


def bottleneck(parameters: Parameters, name: str, x: jax.Array, stride: int) -> jax.Array:
    y = jax.nn.relu(convolve(parameters, f"{name}.layer.0", x))
    y = jax.nn.relu(convolve(parameters, f"{name}.layer.1", y, stride))
    y = convolve(parameters, f"{name}.layer.2", y)
    if x.shape != y.shape:
        x = convolve(parameters, f"{name}.shortcut", x, stride)
    return jax.nn.relu(x + y)


@jax.jit
def resnet50(parameters: Parameters, images: jax.Array) -> jax.Array:
    """The logits of ImageNet's 1000 classes. Parameters have the publisher's names."""
    x = jax.nn.relu(convolve(parameters, "resnet.embedder.embedder", images, stride=2))
    padding = (0, 0), (0, 0), (1, 1), (1, 1)
    x = jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, (1, 1, 3, 3), (1, 1, 2, 2), padding)
    for stage, depth in enumerate(DEPTHS):
        for layer in range(depth):
            stride = 2 if stage > 0 and layer == 0 else 1
            x = bottleneck(parameters, f"resnet.encoder.stages.{stage}.layers.{layer}", x, stride)
    features = x.mean(axis=(2, 3))
    return features @ parameters["classifier.1.weight"].T + parameters["classifier.1.bias"]


@jax.jit
def classify(parameters: Parameters, pixels: jax.Array) -> tuple[jax.Array, jax.Array]:
    """The chances and the numbers of the five likeliest classes, from height x width x RGB."""
    sides = jnp.array(pixels.shape[:2], jnp.float32)
    scale = jnp.full(2, RESIZED / sides.min())
    shift = (CROPPED - sides * scale) / 2
    crop = jax.image.scale_and_translate(
        pixels / 255, (CROPPED, CROPPED, 3), (0, 1), scale, shift, "cubic"
    )
    image = (crop.clip(0, 1) - jnp.array(MEAN)) / jnp.array(DEVIATION)
    logits = resnet50(parameters, image.transpose(2, 0, 1)[None])[0]
    return jax.lax.top_k(jax.nn.softmax(logits), 5)


def download() -> tuple[Parameters, list[str]]:
    """The pretrained parameters, and the names of the classes."""
    tensors = load_file(hf_hub_download(MODEL, "model.safetensors"))
    parameters = {name: x for name, x in tensors.items() if "num_batches_tracked" not in name}
    classes = json.loads(Path(hf_hub_download(MODEL, "config.json")).read_text())["id2label"]
    return parameters, [classes[str(index)] for index in range(len(classes))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)

    parameters, classes = download()
    pixels = jax.ShapeDtypeStruct(jax.export.symbolic_shape("height, width, 3"), jnp.uint8)
    exported = jax.export.export(classify, platforms=["cpu"])(parameters, pixels)
    (folder / "classifier.mlir").write_text(exported.mlir_module())
    save_file(parameters, folder / "weights.safetensors")
    (folder / "classes.txt").write_text("".join(f"{name}\n" for name in classes))


if __name__ == "__main__":
    main()
