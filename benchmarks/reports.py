"""What writing a report adds to checking the same targets. The aim is at most 25%.

Each figure is a whole process with one job: `rlproof check TARGET` beside `rlproof report TARGET`
for .tex and for .html. The three take turns, after one run that warms the disk cache, and each
keeps its least CPU time. A report's time includes recovering the lines of each proof and of its
lemmas. The targets are one claim, `core`, and a generated document; name others as arguments, and
`library` for the whole library.
"""

import argparse
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

STEP = r"""
\begin{align}
  N\,V^\pi(s) &= N \sum_a \pi(a \mid s) Q^\pi(s, a) \\
  &= N \sum_a \pi(a \mid s) \Big(r(s, a) + \gamma \sum_{s'} P(s' \mid s, a) V^\pi(s')\Big) \\
  &\le N \max_a Q^\pi(s, a)
\end{align}
"""


def cpu_seconds(*arguments: str) -> float:
    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    command = [sys.executable, "-m", "rlproof", *arguments, "--jobs", "1"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode not in (0, 1, 3):
        sys.exit(run.stderr)
    return used() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print("| Target | check (s) | .tex (s) | adds | .html (s) | adds |\n|---|--:|--:|--:|--:|--:|")
    with TemporaryDirectory() as folder:
        document = Path(folder, "30-steps.tex")
        document.write_text("".join(STEP.replace("N", str(n)) for n in range(2, 12)))
        cpu_seconds("report", "lambda-weights", "-o", f"{folder}/report.tex")
        for target in options.targets or ["performance-difference", "core", str(document)]:
            words = [] if target == "library" else [target]
            commands = [["check", *words]]
            commands += [["report", *words, "-o", f"{folder}/report.{x}"] for x in ("tex", "html")]
            rounds = [[cpu_seconds(*x) for x in commands] for _ in range(options.repeats)]
            check, *reports = map(min, zip(*rounds, strict=True))
            cells = " | ".join(f"{seconds:.2f} | {seconds / check - 1:+.0%}" for seconds in reports)
            print(f"| {Path(target).name} | {check:.2f} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
