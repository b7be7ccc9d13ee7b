"""What the command writes for terminals and for other programs, and what it leaves if killed."""

import fcntl
import json
import os
import pty
import random
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import safetensors.numpy

import frit

COMMAND = Path(frit.__file__).with_name("frit")

SQUARES = """
func.func @"NAME"(%x: tensor<?x64xf32> loc("NAME"), %w: tensor<64x64xf32>) -> tensor<64x64xf32> {
  %0 = stablehlo.dot %x, %w : (tensor<?x64xf32>, tensor<64x64xf32>) -> tensor<?x64xf32>
  %1 = stablehlo.transpose %0, dims = [1, 0] : (tensor<?x64xf32>) -> tensor<64x?xf32>
  %2 = stablehlo.dot %1, %0 : (tensor<64x?xf32>, tensor<?x64xf32>) -> tensor<64x64xf32>
  return %2 : tensor<64x64xf32>
}"""
INPUTS = "--input=9x64xf32", "--input=64x64xf32"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FRIT_CACHE", "off")
    write_program(b"main")


def write_program(name):
    Path("p.mlir").write_text(SQUARES.replace("NAME", "".join(f"\\{byte:02X}" for byte in name)))


def output(*words):
    done = subprocess.run([COMMAND, *words], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


def drawn():
    """The texts of the picture that Graphviz makes, and the names of its edges."""
    graph = output("inspect", "p.mlir", "--dot").encode()
    done = subprocess.run(["dot", "-Tsvg"], input=graph, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    picture = ElementTree.fromstring(done.stdout)
    edges = picture.findall(".//*[@class='edge']/{*}title")
    return [text.text for text in picture.findall(".//{*}text")], [edge.text for edge in edges]


@pytest.mark.parametrize(
    "name",
    [
        b'a"]; b -> c [label="',
        b"\\N \\l &amp; <b> {|} %s\\",
        b"one\ntwo\r\t\x1b[2J\x7f",
        "größe_模型_🙂".encode(),
        b"\xff \xc0\xa2 \xed\xa0\x80 \xf4\x90\x80\x80 \x80 \xe6\xa8",
    ],
)
def test_a_name_stays_text(name):
    write_program(name)
    text = name.decode(errors="backslashreplace")
    timed = output("bench", "p.mlir", *INPUTS, "--seconds=0", "--json", "--trace=t.json")
    assert json.loads(timed)["function"] == text
    events = json.loads(Path("t.json").read_text("utf-8"))["traceEvents"]
    assert f"@{text}" in [event["name"] for event in events]
    shown = "".join(f"\\x{ord(c):02x}" if c < " " or c == "\x7f" else c for c in text)
    assert f"@{shown}" in drawn()[0]
    assert output("inspect", "p.mlir").splitlines()[0] == f"@{shown}"


def test_the_drawing_joins_a_dispatch_to_its_source():
    assert drawn()[1] == ["d0_0->d0_1"]


def test_the_trace_has_the_launches_of_one_call_in_order():
    output("bench", "p.mlir", *INPUTS, "--seconds=0", "--trace=t.json")
    call, *launches = json.loads(Path("t.json").read_text())["traceEvents"]
    assert [(x["ph"], x["args"]["dispatch"]) for x in launches] == [("X", 0), ("X", 1)]
    moments = [moment for x in launches for moment in (x["ts"], x["ts"] + x["dur"])]
    moments = [round(moment, 3) for moment in (call["ts"], *moments, call["ts"] + call["dur"])]
    assert moments == sorted(moments)


def test_rates_are_known_once_sizes_are():
    timing = "bench", "p.mlir", *INPUTS, "--seconds=0", "--profile"
    assert "nan" not in output(*timing)
    assert json.loads(output(*timing, "--json"))["profile"][0]["gflops_per_s"] is None
    assert json.loads(output(*timing, "--json", "--size=0.0=9"))["profile"][0]["gflops_per_s"] > 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_files_as_people_save_them(encoding, line_end):
    text = """// Größe
func.func @main(%w: tensor<2xf32> loc("größe"), %x: tensor<2xf32>) -> tensor<2xf32> {
\t%0 = stablehlo.multiply %w,\t%x : tensor<2xf32>
\treturn %0 : tensor<2xf32>
}"""
    Path("模型 1.mlir").write_text(text, encoding, newline=line_end)
    safetensors.numpy.save_file({"größe": np.float32([2, 3])}, "权重 1.safetensors")
    np.save("вход 1.npy", [4.0, 5.0])
    flags = "--parameters=权重 1.safetensors", "--input=@вход 1.npy", "--device=vm"
    done = subprocess.run([COMMAND, "run", "模型 1.mlir", *flags], capture_output=True)
    cause = b"UTF-16" if encoding == "utf-16" else b"line ends" if line_end == "\r" else None
    assert done.stdout == b"2xf32=8 15\n" or (cause and cause in done.stderr)


@pytest.mark.parametrize(
    ("start", "cause"),
    [(b"PK\3\4", ".npz"), (b"version https://git-lfs", "Git LFS"), (b"\xff\xfe", "UTF-16")],
)
def test_a_file_of_another_kind_is_named(start, cause):
    Path("x").write_bytes(start + bytes(100))
    for flags in ["--parameters=x"], ["--input=@x", INPUTS[1]], ["--input=f32=@x", INPUTS[1]]:
        done = subprocess.run([COMMAND, "run", "p.mlir", *flags], capture_output=True, text=True)
        assert done.returncode == 1 and cause in done.stderr


def test_only_a_terminal_sees_progress_and_it_is_erased():
    words = [COMMAND, "bench", "p.mlir", *INPUTS, "--threads=1", "--seconds=3.2"]
    ours, theirs = pty.openpty()
    piped = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    subprocess.run(words, stdout=theirs, stderr=theirs, check=True)
    os.close(theirs)
    *_, shown, blanks, figures = os.read(ours, 4096).split(b"\r\n")[0].split(b"\r")
    assert shown.startswith(b"frit: timing, ") and blanks == b" " * len(shown)
    assert figures.startswith(b"@main on ")
    assert piped.communicate()[1] == b""


def test_a_killed_compilation_leaves_a_whole_module_and_at_most_one_other_file():
    Path("p.mlir").write_text("""func.func @main(%w: tensor<2000000xf32>) -> tensor<2000000xf32> {
      return %w : tensor<2000000xf32>
    }""")
    safetensors.numpy.save_file({"arg0": np.ones(2_000_000, np.float32)}, "w.safetensors")
    module = Path("out/m.frit")
    module.parent.mkdir()
    words = "compile", "p.mlir", "--target=vm", "-o", module
    start = time.monotonic()
    output(*words, "--parameters=w.safetensors")
    seconds, new = time.monotonic() - start, module.read_bytes()
    output(*words)
    old, moments = module.read_bytes(), random.Random(0)
    for _ in range(40):
        with subprocess.Popen([COMMAND, *words, "--parameters=w.safetensors"]) as process:
            time.sleep(moments.uniform(0, seconds))
            process.kill()
        assert module.read_bytes() in (old, new)
        assert {x.name for x in module.parent.iterdir()} <= {"m.frit", "m.frit.partial-0"}
        module.write_bytes(old)
    Path("out/m.frit.partial-0").write_bytes(new[:-1])
    output(*words)
    assert module.read_bytes() == old and list(module.parent.iterdir()) == [module]


def test_commands_take_turns_at_one_output():
    words = [COMMAND, "compile", "p.mlir", "--target=vm", "-o", "m.frit"]
    with Path("m.frit.partial-0").open("wb") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        processes = [subprocess.Popen(words) for _ in range(6)]
        time.sleep(0.3)
        assert not Path("m.frit").exists()
    assert [process.wait() for process in processes] == [0] * 6
    assert sorted(x.name for x in Path().iterdir()) == ["m.frit", "p.mlir"]
    assert "@main" in output("inspect", "m.frit")
