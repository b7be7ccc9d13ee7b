#!/usr/bin/env python3
"""Times Frit beside its peers on the race's programs, each peer at the best of its settings.

networks: ONNX Runtime and PyTorch, on four networks.
iree: IREE, on every program.
vulkan: IREE, on every program, with both on the first Vulkan device. Frit's results there are also
checked against those that it gives on the CPU.

Every engine's results are checked against XLA's, and a setting that is wrong does not count. The
peers' environment is build-peers, or $FRIT_PEERS; peers/install.sh makes it if it is not there. It
also keeps what the peers compile, which makes a second run much shorter.
"""

import argparse
import os
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from measure import Failure, Figures, call, call_json, check, describe, save
from peers import iree
from program import HERE
from run import Timer, common_options, export, select, timer_from

PEERS = Path(os.environ.get("FRIT_PEERS", HERE.parent / "build-peers")).resolve()
NETWORKS = ["resnet50", "mobilenet_v2", "bert_base", "llama_decode"]
Settings = dict[str, Callable[[], float]]  # each leaves its results in a folder of its name


def network_peers(folder: Path, _: int, timer: Timer) -> dict[str, Settings]:
    def time_ms(setting: str) -> float:
        command = [PEERS / "bin/python", "-m", "peers.engines", setting, folder, timer.seconds]
        environment = {"PYTHONPATH": str(HERE), "TORCHINDUCTOR_CACHE_DIR": str(PEERS / "inductor")}
        return float(call_json([*timer.launcher, *command], **environment)["median_ms"])

    transformer = folder.name in NETWORKS[2:]
    names = {
        "onnxruntime": ["onnx"] + ["onnx_fused"] * transformer,
        "pytorch": ["eager", "frozen", "inductor"] + ["onednn"] * transformer,
    }
    return {peer: {name: partial(time_ms, name) for name in names[peer]} for peer in names}


def iree_peer(driver: str, folder: Path, result_count: int, timer: Timer) -> dict[str, Settings]:
    rest = folder, result_count, timer.seconds, timer.launcher
    time_ms = partial(iree.time_ms, PEERS / "bin", driver)
    return {"iree": {name: partial(time_ms, name, *rest) for name in iree.SETTINGS[driver]}}


STUDIES: dict[str, tuple[Callable[[Path, int, Timer], dict[str, Settings]], list[str], str]] = {
    "networks": (network_peers, NETWORKS, "cpu"),  # the peers, the programs and Frit's device
    "iree": (partial(iree_peer, "local-task"), ["race/"], "cpu"),
    "vulkan": (partial(iree_peer, "vulkan"), ["race/"], "vulkan"),
}


def compare(name: str, options: argparse.Namespace) -> Figures:
    """Each engine's best time. "settings" has every setting's, or the reason why it has none."""
    timer = timer_from(options)
    find_peers, _, device = STUDIES[options.study]
    folder = PEERS / "programs" / name
    exported = export(name, folder)
    rounds = [timer.jax("cpu", name, folder / "xla") for _ in range(timer.rounds)]
    xla = min(rounds, key=lambda figures: figures["median_ms"])

    def frit() -> float:
        arguments = [*exported["arguments"], f"--device={device}"]
        timer.save_frit_results(exported | {"arguments": arguments}, folder / device)
        if device != "cpu":
            timer.save_frit_results(exported, folder / "cpu")
            check(folder / device, folder / "cpu", xla["types"], xla["tolerance"])
        return float(timer.frit(arguments)["median_ms"])

    def outcome(setting: str, time_ms: Callable[[], float]) -> float | str:
        if setting in options.skip:
            return "skipped"
        try:
            best = min(time_ms() for _ in range(timer.rounds))
            check(folder / setting, folder / "xla", xla["types"], xla["tolerance"])
        except Failure as failure:
            return str(failure)
        return best

    peers = find_peers(folder, exported["result_count"], timer)
    row: Figures = {"xla_ms": xla["median_ms"], "settings": {}}
    for engine, settings in (peers | {"frit": {device: frit}}).items():
        outcomes = {setting: outcome(setting, time_ms) for setting, time_ms in settings.items()}
        print(f"  {engine}: {outcomes}", file=sys.stderr)
        row["settings"][engine] = outcomes
        if times := [time for time in outcomes.values() if isinstance(time, float)]:
            row[f"{engine}_ms"] = min(times)
    return row if "frit_ms" in row else row | {"failed": row["settings"]["frit"][device]}


def summarise(rows: dict[str, Figures], peer: str) -> str:
    both = [row for row in rows.values() if f"{peer}_ms" in row and "frit_ms" in row]
    ratios = [row[f"{peer}_ms"] / row["frit_ms"] for row in both]
    line = f"{peer} and frit are both right on {len(both)} of {len(rows)}"
    if ratios:
        line += f"; geometric mean {statistics.geometric_mean(ratios):.2f}x"
        line += f", worst {min(ratios):.2f}x, {sum(ratio < 1 for ratio in ratios)} behind"
    return line


def main() -> int:
    parser = common_options(__doc__)
    parser.add_argument("study", choices=STUDIES)
    parser.add_argument("names", nargs="*", help="only these of the study's programs")
    parser.add_argument("--skip", action="append", default=[], metavar="SETTING")
    parser.set_defaults(seconds=0.5, limit="600")
    options = parser.parse_args()
    names = select(options.names or STUDIES[options.study][1])
    call([HERE / "peers/install.sh", PEERS])
    rows = {}
    for name in names:
        rows[name] = compare(name, options)
        print(describe(name, rows[name]), flush=True)
    for peer in sorted(rows[names[0]]["settings"].keys() - {"frit"}):
        print(summarise(rows, peer))
    return save(rows, options.json)


if __name__ == "__main__":
    sys.exit(main())
