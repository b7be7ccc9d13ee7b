"""Compiles and times an exported program with IREE's command-line tools."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from measure import Failure, call

CPU = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-opt-level=O3",
]
# IREE picks its tiles by the name of a GPU, and the device's own name is often not the fastest.
# A name that does not fit the device may give wrong results, and then it does not count.
GPUS = ["llvmpipe", "vp_android_baseline_2022", "valhall4", "ampere"]
VULKAN = ["--iree-hal-target-device=vulkan", "--iree-opt-level=O3"]
SETTINGS = {  # the compiler's flags, by the name of the runtime's driver
    "local-task": {"plain": CPU, "data_tiling": [*CPU, "--iree-opt-data-tiling"]},
    "vulkan": {gpu: [*VULKAN, f"--iree-vulkan-target={gpu}"] for gpu in GPUS},
}


def with_parameters(text: str, input_count: int) -> str:
    """Adds @entry, which takes the weights from constant globals: IREE may then pack them once."""
    (signature,) = re.findall(r"func\.func public @main\(.*", text)
    arguments, results = (re.findall(r"tensor<\S*?>+", side) for side in signature.split(") -> "))
    weights = arguments[: len(arguments) - input_count]
    declared = [f"%a{i}: {kind}" for i, kind in enumerate(arguments)][len(weights) :]
    returned = ", ".join(results)
    lines = [
        *(
            f'util.global private @w{i} = #flow.parameter.named<"model"::"arg{i}"> : {kind}'
            for i, kind in enumerate(weights)
        ),
        f"func.func public @entry({', '.join(declared)}) -> ({returned}) {{",
        *(f"%a{i} = util.global.load @w{i} : {kind}" for i, kind in enumerate(weights)),
        f"%r:{len(results)} = call @main({', '.join(f'%a{i}' for i in range(len(arguments)))})",
        f"  : ({', '.join(arguments)}) -> ({returned})",
        f"return {', '.join(f'%r#{i}' for i in range(len(results)))} : {returned}",
        "}",
        signature.replace("public", "private", 1),
    ]
    return text.replace(signature, "\n".join(lines))


def compiled(compiler: Sequence[object], text: str, folder: Path) -> Path:
    """The module stays in the folder for later runs, or else the reason why there is none."""
    source, module, reason = (folder / f"model.{kind}" for kind in ("mlir", "vmfb", "failed"))
    if reason.exists():
        raise Failure(reason.read_text())
    if not module.exists():
        folder.mkdir(exist_ok=True)
        source.write_text(text)
        draft = module.with_suffix(".part")  # a compiler that is stopped leaves its output behind
        try:
            call([*compiler, "--iree-input-type=stablehlo", source, "-o", draft])
        except Failure as failure:
            reason.write_text(str(failure))
            raise
        draft.rename(module)
    return module


def time_ms(
    tools: Path,
    driver: str,
    setting: str,
    folder: Path,
    result_count: int,
    seconds: float,
    launcher: Sequence[str],
) -> float:
    """Results go to folder/setting."""
    inputs = [f"--input=@{folder}/input{i}.npy" for i, _ in enumerate(folder.glob("input*.npy"))]
    results, report = folder / setting, folder / setting / "report.json"
    text = with_parameters((folder / "model.mlir").read_text(), len(inputs))
    module = compiled(
        [*launcher, tools / "iree-compile", *SETTINGS[driver][setting]], text, results
    )
    flags = [f"--module={module}", "--function=entry", f"--device={driver}", *inputs]
    flags += [f"--parameters=model={path}" for path in folder.glob("weights.safetensors")]
    flags += [f"--output=@{results}/output{i}.npy" for i in range(result_count)]
    flags += ["--enable_output_processing", "--time_unit=ms", f"--benchmark_out={report}"]
    flags += [f"--benchmark_min_time={seconds}s", "--benchmark_min_warmup_time=1e-9"]
    call([*launcher, tools / "iree-benchmark-module", *flags])
    return float(json.loads(report.read_text())["benchmarks"][0]["real_time"])
