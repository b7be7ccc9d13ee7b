"""Plants faults in a copy of Frit, one at a time, and shows how soon random programs find each.

Run it from the root of the repository. Arguments: words of the faults to try; by default, all.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

COPY = Path("build/planted")
MOST_PROGRAMS = 20000


class Fault(NamedTuple):
    """A change to the first place in a file that has some text."""

    name: str
    file: str
    right: str
    wrong: str
    way: str = "vm"


FAULTS = [
    Fault(
        "simplifier: x + 0 is x, even for -0",
        "graph/map.c",
        "return x[1]->scalar == frit_op_identity(map->op, map->dtype) ?",
        "return x[1]->scalar == frit_op_identity(map->op, map->dtype) ||"
        " (map->op == FRIT_OP_ADD && !x[1]->scalar) ?",
    ),
    Fault(
        "simplifier: x * 0 is 0, even for floats",
        "graph/map.c",
        "  if (frit_dtype_is_float(map->dtype)) return NULL;",
        "  if (frit_dtype_is_float(map->dtype) && map->op != FRIT_OP_MUL) return NULL;",
    ),
    Fault(
        "simplifier: all broadcasts are alike",
        "graph/map.c",
        "frit_indices_equal(a->access.rank, a->access.at, b->access.at);",
        "true;",
    ),
    Fault(
        "simplifier: a view may reach one past its piece of a join",
        "graph/view.c",
        "frit_index_affine(graph, position, 1, 1),",
        "position,",
    ),
    # At -O0 the index simplifier runs too, so only XLA can tell.
    Fault(
        "simplifier: a mirrored remainder is one short",
        "graph/division.c",
        "result : frit_index_add(graph, result, c);",
        "result : frit_index_max(graph, frit_index_add(graph, frit_index_affine(graph, result, 1,"
        " -1), c), frit_index_constant(graph, 0));",
        "xla",
    ),
    Fault(
        "fusion: a read may stray from its tile",
        "plan/fuse.c",
        "frit_index_div(graph, at, stride) == variable &&",
        "",
    ),
    Fault(
        "fusion: the last read decides how tiles match",
        "plan/fuse.c",
        "if (!ratio.producer || ratio.producer > MAX_SCALE",
        "if (!ratio.producer) continue;\nif (ratio.producer > MAX_SCALE",
    ),
    Fault(
        "fusion: scratch holds what another dispatch reads",
        "plan/dispatch.c",
        "for (int i = 0; i < buffer->users.count; i++) {",
        "for (int i = 0; i < FRIT_MIN(1, buffer->users.count); i++) {",
    ),
    Fault(
        "buffers: a slot is free during its last use",
        "plan/arena.c",
        "slots[i].busy_until >= lifetime->first",
        "slots[i].busy_until > lifetime->first",
    ),
    Fault(
        "buffers: a slot does not grow",
        "plan/arena.c",
        "slot->bytes = frit_index_max(graph, slot->bytes, lifetime->bytes);",
        "",
    ),
    Fault(
        "buffers: a map may overwrite what it reads elsewhere",
        "plan/in_place.c",
        "(plan, read) != written)",
        "(plan, read) != written && false)",
    ),
    Fault(
        "buffers: an update is in place while its source is still needed",
        "plan/in_place.c",
        "!frit_order_postpone(planner, step, user, false)) return;",
        "!frit_order_postpone(planner, step, user, false)) break;",
    ),
]


def programs_to_find(fault: Fault, most: int = MOST_PROGRAMS) -> int | None:
    """Returns None if the fault is not found."""
    path = COPY / "src" / fault.file
    source = path.read_text()
    if fault.right not in source:
        sys.exit(f"{fault.file} no longer has: {fault.right}")
    path.write_text(source.replace(fault.right, fault.wrong, 1))
    try:
        build = ["cmake", "--build", COPY / "build", "--target", "random_programs"]
        subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
    finally:
        path.write_text(source)
    search = [COPY / "build/random_programs", "-s", "0", "-n", str(most), fault.way]
    report = subprocess.run(search, check=False, capture_output=True, text=True).stdout
    found = re.search(r"^(\d+) programs .* 1 failed", report, re.MULTILINE)
    return int(found[1]) if found else None


def main() -> None:
    """Fails unless each fault is found."""
    for folder in ("cmake", "include", "src", "tests"):
        shutil.copytree(folder, COPY / folder, dirs_exist_ok=True, copy_function=shutil.copy)
    shutil.copy("CMakeLists.txt", COPY)
    configure = ["cmake", "-S", COPY, "-B", COPY / "build", "-G", "Ninja", "-DFRIT_LLVM=OFF"]
    subprocess.run(configure, check=True, stdout=subprocess.DEVNULL)
    counts = []
    for fault in FAULTS:
        if all(word in fault.name for word in sys.argv[1:]):
            counts.append(programs_to_find(fault))
            print(f"{counts[-1] or 'not found':>9}  {fault.name}", flush=True)
            # So that it is this fault that was found.
            if counts[-1] and programs_to_find(fault._replace(wrong=fault.right), counts[-1]):
                sys.exit("that program fails without the fault too")
    sys.exit(None in counts)


main()
