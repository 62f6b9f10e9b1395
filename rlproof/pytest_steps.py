"""Collect each step of a document or a file of claims as a test."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Generator, Iterator
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from rlproof import settings
from rlproof.errors import InputError
from rlproof.packages import CHECKING, require_ours
from rlproof.results import Step, Verdict
from rlproof.sources import existing_macros, is_document, is_excluded, makes_claims

if TYPE_CHECKING:
    from rlproof.checker import Checker
    from rlproof.jobs import Job

_PROPERTY = "rlproof"
_RUNS_NO_TEST = ("collectonly", "setuponly", "showfixtures", "show_fixtures_per_test", "cacheshow")


class StepsPlugin:
    """Registered only under `--rlproof`."""

    def __init__(self, config: pytest.Config) -> None:
        try:
            self.settings = settings.load(config.rootpath).overridden(
                seed=config.getoption("rlproof_seed"),
                macros=[Path(file) for file in config.getoption("rlproof_macros") or ()],
                require_proof=config.getoption("rlproof_require_proof"),
            )
            existing_macros(self.settings.macros)
        except InputError as error:
            raise pytest.UsageError(str(error)) from error
        if self.settings.seed < 0:
            raise pytest.UsageError("--rlproof-seed must be 0 or more")
        self.fail_unread = config.getoption("rlproof_fail_unread")
        self.verdicts: Counter[str] = Counter()
        self.nothing_checked = False

    @cached_property
    def checker(self) -> Checker:
        from rlproof.checker import Checker

        return Checker(self.settings.seed)

    def _is_excluded(self, path: Path, session: pytest.Session) -> bool:
        """Whether the settings leave out a file or a folder of it, below what was named."""
        unnamed = takewhile(
            lambda x: not session.isinitpath(x, with_parents=True), (path, *path.parents)
        )
        return any(is_excluded(x, session.config.rootpath, self.settings.exclude) for x in unnamed)

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_file(
        self, file_path: Path, parent: pytest.Collector
    ) -> Generator[None, list[Any], list[Any]]:
        collectors = yield
        if self._is_excluded(file_path, parent.session):
            return collectors
        if is_document(file_path):
            # pytest runs the examples in any .rst file that is named, unasked.
            if not parent.config.getoption("doctestglob", None):
                collectors = [one for one in collectors if not isinstance(one, pytest.Module)]
            return [*collectors, StepsFile.from_parent(parent, path=file_path, plugin=self)]
        if file_path.suffix.lower() == ".py" and makes_claims(file_path):
            # pytest takes any Python file that is named for tests, and would run it again.
            others = [one for one in collectors if type(one) is not pytest.Module]
            return [*others, StepsFile.from_parent(parent, path=file_path, plugin=self)]
        return collectors

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """A chapter's steps count once, under the document that includes it."""
        ours = [item for item in items if isinstance(item, StepItem)]
        included = {item.file for item in ours if item.file != item.path.resolve()}
        roots = {item.path for item in ours if item.file != item.path.resolve()}
        twice = {x for x in ours if x.path.resolve() in included and x.path not in roots}
        items[:] = [item for item in items if item not in twice]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Counts from the reports, which under xdist are all that this process sees."""
        if report.when == "call":
            self.verdicts.update(str(v) for name, v in report.user_properties if name == _PROPERTY)

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        listing = hasattr(session.config, "workerinput") or any(
            session.config.getoption(name, False) for name in _RUNS_NO_TEST
        )
        passing = exitstatus == pytest.ExitCode.OK and not listing
        if passing and not self.verdicts.keys() & {"proved", "tested", "refuted"}:
            self.nothing_checked = True
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        counts = ", ".join(f"{self.verdicts[v]} {v}" for v in Verdict if self.verdicts[v])
        if counts:
            terminalreporter.write_line(f"rlproof: {counts} (seed {self.settings.seed})")
        if self.nothing_checked:
            terminalreporter.write_line("rlproof: no step could be checked", red=True, bold=True)


class StepsFile(pytest.File):
    def __init__(self, *, plugin: StepsPlugin, **options: Any) -> None:
        super().__init__(**options)
        self.plugin = plugin

    def collect(self) -> Iterator[StepItem]:
        try:
            require_ours(*CHECKING)
            from rlproof.jobs import places
            from rlproof.progress import Progress
            from rlproof.running import plan
            from rlproof.targets import Selection

            selection = Selection()
            selection.add(_relative(self.path))
            planned = plan(selection, self.plugin.settings.macros, 1, Progress())
        except ValueError as error:
            raise self.CollectError(str(error)) from error
        for note in planned.notes:
            self.warn(pytest.PytestCollectionWarning(note))
        taken: Counter[str] = Counter()
        for job in planned.jobs:
            assert not isinstance(job, str)
            verdicts = _Verdicts(job, self.plugin)
            for position, place in enumerate(places(job)):
                name = self._name(place)
                taken[name] += 1
                name += f"_{taken[name]}" if taken[name] > 1 else ""
                yield StepItem.from_parent(
                    self, name=name, place=place, verdicts=verdicts, position=position
                )

    def _name(self, place: Any) -> str:
        """Only letters, digits and underscores, so that `-k` takes it as it stands."""
        elsewhere = place.file and Path(place.file).resolve() != self.path.resolve()
        cell = getattr(place, "cell", None)
        parts = [Path(place.file).stem if elsewhere else "", "" if cell is None else f"cell {cell}"]
        words = getattr(place, "name", "") or " ".join([*parts, f"line {place.line}"])
        return re.sub(r"[^\w-]+", "_", words).strip("_")


class _Verdicts:
    """A job's steps, checked in order and only as far as asked: earlier ones may be lemmas."""

    def __init__(self, job: Job, plugin: StepsPlugin) -> None:
        self.job, self.plugin = job, plugin
        self._done: list[Step] = []
        self._pending: Iterator[Step] | None = None

    def __getitem__(self, position: int) -> Step:
        from rlproof import jobs

        if self._pending is None:
            self._done, self._pending = [], jobs.run(self.job, self.plugin.checker)
        pending, self._pending = self._pending, None  # After an error, start again.
        while len(self._done) <= position:
            self._done.append(next(pending))
        self._pending = pending
        return self._done[position]


class StepItem(pytest.Item):
    def __init__(self, *, place: Any, verdicts: _Verdicts, position: int, **options: Any) -> None:
        super().__init__(**options)
        self.file, self.line = Path(place.file or self.path).resolve(), place.line or 1
        self._verdicts, self._position = verdicts, position
        self.add_marker("rlproof")

    def runtest(self) -> None:
        from rlproof.display import step_text

        step, plugin = self._verdicts[self._position], self._verdicts.plugin
        self.user_properties.append((_PROPERTY, str(step.verdict)))
        unread = step.verdict == Verdict.UNREAD
        if step.is_wrong(plugin.settings.require_proof) or (unread and plugin.fail_unread):
            pytest.fail(f"{step_text(step)}\nSeed {plugin.settings.seed}.", pytrace=False)
        if not step.checked:
            from derive.printing import visible

            reason = ": ".join(filter(None, (step.verdict, step.reason, step.declaration)))
            raise pytest.skip.Exception(visible(reason), _use_item_location=True)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.file, self.line - 1, self.name


def _relative(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
