"""`pytest --rlproof PATH...`. Every pytest run loads this module, so it imports nothing heavy."""

from __future__ import annotations

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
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
