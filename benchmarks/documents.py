"""How well and how fast documents are checked, on two labelled sets that are not in this project.

CORPUS holds small derivations with `labels.json` as {file: {"holds", "wrong_lines"}}. REAL holds
unmodified public documents with `labels.json` as [{"file", "lines", "holds", "why"}]. The labels
of both are model-labelled. Each set is scored in two parts: the files held back while the reader
was built (those of the corpus whose number is divisible by 3, and every third labelled real
document in the order of their paths), and the others.

A false proof is a wrong step that is `proved` or `tested`. Refutations of unlabelled real steps
are listed, to be judged by reading them.

Speed is a ratio to the time of `python -c "import sympy, cvxpy"`. Growth is measured on
generated documents in which no step recurs, with as many steps as the longest real document and
with ten times as many, and on reading ten copies of the longest real Markdown document.

Usage: python benchmarks/documents.py CORPUS REAL [--only PART...] [--jobs N]
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from checking import homework

import rlproof
from rlproof.results import Step

PARTS = {False: "built on", True: "held back"}
HOLDS = ("proved", "tested")
ORDINALS = ("first", "second", "third", "fourth")
Row = tuple[str, ...]


def checked(files: Sequence[Path], jobs: int) -> dict[Path, list[Step]]:
    steps = defaultdict(list)
    for step in rlproof.check(*files, jobs=jobs, progress=sys.stderr.isatty()):
        steps[Path(step.file or "").resolve()].append(step)
    return {file: steps[file.resolve()] for file in files}


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.0%})" if whole else "none"


def within(steps: list[Step], lines: Sequence[int]) -> list[Step]:
    return [step for step in steps if lines[0] <= (step.line or 0) <= lines[1]]


def corpus(folder: Path, jobs: int, seconds: list[float]) -> Iterator[Row]:
    labels = json.loads((folder / "labels.json").read_text(encoding="utf-8"))
    found = checked([folder / name for name in labels], jobs)
    for held, part in PARTS.items():
        count: Counter[str] = Counter()
        for name, label in labels.items():
            if (int(name[:3]) % 3 == 0) != held:
                continue
            steps = found[folder / name]
            wrong = [] if label["holds"] else labelled(steps, label["wrong_lines"], label["why"])
            true = [s for s in steps if s not in wrong and s.verdict != "definition"]
            count["wrong"] += not label["holds"]
            count["caught"] += any(step.verdict == "refuted" for step in wrong)
            count["false proofs"] += any(step.verdict in HOLDS for step in wrong)
            count["false alarms"] += sum(step.verdict == "refuted" for step in true)
            count["steps"] += len(steps)
            count["read"] += sum(step.verdict != "unread" for step in steps)
            count["true"] += len(true)
            count["proved"] += sum(step.verdict == "proved" for step in true)
            seconds += [step.seconds for step in steps if step.checked]
        read, proved = share(count["read"], count["steps"]), share(count["proved"], count["true"])
        yield row(f"corpus, {part}", count, f"{read} read; {proved} true ones proved")


def labelled(steps: list[Step], lines: Sequence[int] | None, why: str) -> list[Step]:
    """The step that a label means. Where its lines have several, its first words say which."""
    near = steps if lines is None else within(steps, lines)
    if said := re.match(rf"({'|'.join(ORDINALS)}) (relation|step)", why.lower()):
        return near[ORDINALS.index(said[1]) :][:1]
    return [step for step in near if step.verdict != "definition"][:1]


def real(folder: Path, jobs: int, seconds: list[float], unlabelled: list[Step]) -> Iterator[Row]:
    labels = json.loads((folder / "labels.json").read_text(encoding="utf-8"))
    names = sorted({label["file"] for label in labels})
    found = checked([folder / name for name in names], jobs)
    for held, part in PARTS.items():
        count: Counter[str] = Counter()
        for name in (n for at, n in enumerate(names, 1) if (at % 3 == 0) == held):
            steps, meant = found[folder / name], []
            for label in (label for label in labels if label["file"] == name):
                meant += (own := labelled(steps, label["lines"], label["why"]))
                holds, refuted = (any(s.verdict in v for s in own) for v in (HOLDS, ["refuted"]))
                count["true" if label["holds"] else "wrong"] += 1
                count["held" if label["holds"] else "false proofs"] += holds
                count["false alarms" if label["holds"] else "caught"] += refuted
            count["steps"] += len(steps)
            count["checked"] += sum(step.checked for step in steps)
            seconds += [step.seconds for step in steps if step.checked]
            unlabelled += [s for s in steps if s.verdict == "refuted" and s not in meant]
        true, every = share(count["held"], count["true"]), share(count["checked"], count["steps"])
        yield row(f"real, {part}", count, f"{true} true ones hold; {every} of all steps checked")


def row(name: str, count: Counter[str], coverage: str) -> Row:
    caught = f"{count['caught']} of {count['wrong']}"
    return name, caught, str(count["false alarms"]), str(count["false proofs"]), coverage


def cost(*words: str) -> tuple[float, float]:
    """The CPU seconds and the peak memory of one Python process."""
    process = subprocess.Popen([sys.executable, *words], stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1, 3):
        raise SystemExit(f"python {' '.join(words)} failed")
    return used.ru_utime + used.ru_stime, used.ru_maxrss


def growth(folder: Path) -> Iterator[Row]:
    longest = max(folder.rglob("*.md"), key=lambda file: file.stat().st_size)
    reading = (
        "import sys, pathlib, rlproof.documents as d; d.read_document(pathlib.Path(sys.argv[1]))"
    )
    works: dict[str, Any] = {
        "Checking 800 steps against 80": (
            ("-m", "rlproof", "check"),
            lambda n: homework(0, 80 * n),
            "tex",
        ),
        "Reading ten copies of the longest Markdown document against one": (
            ("-c", reading),
            lambda n: longest.read_text(encoding="utf-8") * n,
            "md",
        ),
    }
    with tempfile.TemporaryDirectory() as scratch:
        for work, (command, text, suffix) in works.items():
            costs = []
            for copies in (1, 10):
                (file := Path(scratch, f"{copies}.{suffix}")).write_text(text(copies), "utf-8")
                costs.append(cost(*command, str(file)))
            time, memory = (large / small for small, large in zip(*costs, strict=True))
            yield work, f"{time:.1f}× the time, {memory:.1f}× the memory", "at most 10×"


def table(head: Row, rows: Sequence[Row]) -> None:
    for cells in (head, ("---",) * len(head), *rows):
        print(f"| {' | '.join(cells)} |")
    print()


def main() -> None:
    parts = ["corpus", "real", "growth"]
    parser = argparse.ArgumentParser(description="Score the document reader on labelled sets.")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("real", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    seconds: list[float] = []
    unlabelled: list[Step] = []
    scores = [*corpus(options.corpus, options.jobs, seconds)] if "corpus" in options.only else []
    scores += (
        real(options.real, options.jobs, seconds, unlabelled) if "real" in options.only else []
    )
    speeds = [*growth(options.real)] if "growth" in options.only else []
    if scores:
        table(("Set", "Wrong steps refuted", "False alarms", "False proofs", "Coverage"), scores)
        yardstick = min(cost("-c", "import sympy, cvxpy")[0] for _ in range(2))
        speeds += [
            ("The median checked step", f"{statistics.median(seconds) / yardstick:.2f}×", "0.25×"),
            (
                "The slowest step, with the lemmas that it needs",
                f"{max(seconds) / yardstick:.0f}×",
                "",
            ),
        ]
    table(("Work", "Ratio", "Target"), speeds)
    for step in unlabelled:
        print(f"Refuted, with no label: {step.place}")


if __name__ == "__main__":
    main()
