"""`pytest --rlproof PATH...`. Every pytest run loads this module, so it imports nothing heavy."""

from __future__ import annotations

import pytest

from rlproof.packages import OURS


def _leave_our_packages_alone(pluginmanager: pytest.PytestPluginManager) -> None:
    """pytest rewrites the assertions of every package that ships with a plugin, by name.

    That would recompile all of ours, and alter a user's own `algos`. It has no public opt-out.
    """
    getattr(pluginmanager.rewrite_hook, "_must_rewrite", set()).difference_update(OURS)
    pluginmanager.rewrite_hook.mark_rewrite()  # Drops what it has decided so far.


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    _leave_our_packages_alone(pluginmanager)
    group = parser.getgroup("rlproof", "checking derivations with rlproof")
    group.addoption(
        "--rlproof",
        action="store_true",
        help="also collect documents and Python files of claims, with one test for each step",
    )
    group.addoption("--rlproof-seed", type=int, metavar="N", help="seeds the random cases")
    group.addoption(
        "--rlproof-macros", action="append", metavar="FILE", help="a file of TeX macros"
    )
    group.addoption(
        "--rlproof-fail-unread", action="store_true", help="fail unread steps, and do not skip them"
    )
    group.addoption(
        "--rlproof-require-proof",
        action="store_true",
        default=None,
        help="fail steps that are only tested",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "rlproof: a step that --rlproof collected")
    if config.getoption("rlproof"):
        from rlproof.pytest_steps import StepsPlugin

        config.pluginmanager.register(StepsPlugin(config), "rlproof-steps")
