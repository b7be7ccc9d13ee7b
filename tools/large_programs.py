"""Compiles large programs of several shapes, and those past a limit, and shows time and memory.

Arguments: the `frit` command, and then any flags for `frit compile`. It needs GNU time.
"""

import os
import resource
import subprocess
import sys
import tempfile

TYPES = "!m = tensor<64x64xf32>\n!v = tensor<64xf32>\n!f = tensor<f32>\n!i = tensor<i32>\n"
SUM = """%s{n} = stablehlo.reduce(%t{n} init: %zero) applies stablehlo.add \
across dimensions = [1] : (!m, !f) -> !v
%b{n} = stablehlo.broadcast_in_dim %s{n}, dims = [0] : (!v) -> !m"""

# A step of each, which takes %x{last} and %x{earlier} and gives %x{n}, with an op on each line.
STEPS = {
    "a chain of maps": "%x{n} = stablehlo.add %x{last}, %w : !m",
    "maps that are each used twice": "%x{n} = stablehlo.subtract %x{last}, %x{earlier} : !m",
    "views": """%t{n} = stablehlo.transpose %x{last}, dims = [1, 0] : (!m) -> !m
%f{n} = stablehlo.reshape %t{n} : (!m) -> tensor<32x128xf32>
%r{n} = stablehlo.reverse %f{n}, dims = [0] : tensor<32x128xf32>
%x{n} = stablehlo.reshape %r{n} : (tensor<32x128xf32>) -> !m""",
    "layers": """%d{n} = stablehlo.dot %x{last}, %w : (!m, !m) -> !m
%t{n} = stablehlo.tanh %d{n} : !m
"""
    + SUM
    + "\n%x{n} = stablehlo.subtract %t{n}, %b{n} : !m",
    "reductions side by side": """%c{n} = stablehlo.constant dense<{n}.0> : !m
%t{n} = stablehlo.maximum %w, %c{n} : !m
"""
    + SUM
    + "\n%x{n} = stablehlo.add %x{last}, %b{n} : !m",
    "updates in place": """%s{n} = stablehlo.dynamic_slice %x{last}, %k, %k, sizes = [2, 64] \
: (!m, !i, !i) -> tensor<2x64xf32>
%u{n} = stablehlo.negate %s{n} : tensor<2x64xf32>
%x{n} = stablehlo.dynamic_update_slice %x{last}, %u{n}, %k, %k \
: (!m, tensor<2x64xf32>, !i, !i) -> !m""",
    "loops": """%e{n}, %x{n} = stablehlo.while(%i = %k, %x = %x{last}) : !i, !m cond {{
%c = stablehlo.compare LT, %k, %i : (!i, !i) -> tensor<i1>
stablehlo.return %c : tensor<i1> }} do {{
%j = stablehlo.add %i, %k : !i
%y = stablehlo.multiply %x, %w : !m
stablehlo.return %j, %y : !i, !m }}""",
}


def repeated(step: str, ops: int) -> str:
    """Returns a program that takes one step again and again."""
    count = ops // (step.count("\n") + 1)
    body = (step.format(n=n + 1, last=n, earlier=max(0, n - 1)) for n in range(count))
    head = "func.func @main(%x0: !m, %w: !m, %k: !i) -> !m {"
    zero = "%zero = stablehlo.constant dense<0.0> : !f"
    return "\n".join([head, zero, *body, f"return %x{count} : !m }}"])


def doubling(count: int) -> str:
    """Returns functions that each call the next twice, and at last one that expands greatly."""
    text = f"func.func private @f{count}(%a: !v) -> !v {{ %c = chlo.lgamma %a : !v -> !v"
    for n in range(count):
        name = f"private @f{n}" if n else "@main"
        text += f"""\nreturn %c : !v }} func.func {name}(%a: !v) -> !v {{
%b = call @f{n + 1}(%a) : (!v) -> !v
%c = call @f{n + 1}(%b) : (!v) -> !v"""
    return text + "\nreturn %c : !v }"


def measure(name: str, text: str) -> None:
    """Prints one line."""
    with tempfile.NamedTemporaryFile("w") as file:
        print(TYPES, text, file=file, flush=True)
        command = ["time", "-f", "%e %M", sys.argv[1], "compile", file.name, "-o", os.devnull]
        command += sys.argv[2:]
        report = subprocess.run(command, check=False, capture_output=True, text=True).stderr
    seconds, kilobytes = report.split()[-2:]
    message = report.partition("error: ")[2].partition("\n")[0]
    print(f"{name:42} {seconds:>6} s {int(kilobytes) // 1024:5} MB  {message}", flush=True)


def main() -> None:
    """Past the limits, memory is capped at 4 GB."""
    os.environ["FRIT_CACHE"] = "off"
    for name, step in STEPS.items():
        for ops in (20_000, 200_000):
            measure(f"{ops} ops: {name}", repeated(step, ops))
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
    measure("rank", f"func.func @main(%a: tensor<{'1x' * 100_000}f32>) {{ return }}")
    measure("bytes", "func.func @main(%a: tensor<1000000000x100000000xf32>) { return }")
    measure("nesting", "func.func @main() {" + '"a.b"() ({' * 1_000_000)
    measure("ops", repeated(STEPS["a chain of maps"], 1_100_000))
    measure("inlining", doubling(40))
    measure("nodes", doubling(17))


main()
