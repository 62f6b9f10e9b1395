"""Finding a Python file's claims, and what is said about a file or a target that is wrong."""

from pathlib import Path

import pytest

import rlproof
from rlproof.claim_files import read_claims
from rlproof.targets import Selection


def found(name):
    return [(stated.name, stated.line) for stated in read_claims(Path(name))[0]]


def test_claims_are_found_wherever_they_are_made(write):
    text = """\
        from derive import Chain, Claim, gamma
        named = Claim(gamma <= 1)
        Claim(gamma <= 2, id="bare")
        def bound(n):
            return Claim(gamma <= n)
        table = {"three": bound(3)}
        several = [bound(n) for n in (4, 5)]
        chain = Claim(Chain(
            gamma,
            "<=", 6,
            3 + 3,
        ))
        alias = named
        """
    assert found(write("mine.py", text)) == [
        ("named", 2),
        ("bare", 3),
        ("table[three]", 6),
        ("several[0]", 7),
        ("several[1]", 7),
        ("chain link 1", 10),
        ("chain link 2", 11),
    ]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("#", "# coding: latin-1", 1).encode("latin-1"),
        lambda text: text.replace("\n", "  \t\n").rstrip().encode(),
    ],
)
def test_files_as_people_save_them(saved):
    Path("MINE.PY").write_bytes(saved("# \nfrom derive import *\nthé = Claim(gamma <= 1)\n"))
    selection = Selection()
    selection.add("MINE.PY")
    assert [(stated.name, stated.line) for stated in selection.targets] == [("thé", 3)]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "latin-1"])
def test_an_encoding_that_python_does_not_read_is_named(cli, encoding):
    Path("mine.py").write_text("from derive import *\nx = 'é'\n", encoding)
    assert cli("check", "mine.py").refused("mine.py", "UTF-8")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("Claim(", "SyntaxError"),
        ("import no_such_module", "No module named 'no_such_module'"),
        ("from derive import Gamma", "derive has no 'Gamma'; did you mean gamma"),
        ("Claim(Eq(V[pi](s), Q[pi](s, a)))", "unbound index a"),
        ("Claim(Eq(V[pi](a), 0))", "A"),
        ("Claim(V[pi](s))", "not a statement"),
        ("Claim(0 <= gamma <= 1)", "no truth value"),
        ("raise SystemExit(0)", "exits"),
        ("raise ValueError('\\x1b[2J')", "\\x1b[2J"),
    ],
)
def test_a_file_that_fails_gets_one_message_with_its_line(cli, claims, line, words):
    assert cli("check", claims("easy", line), "--json").refused("claims.py:3: ", words)


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("belman-v", "did you mean bellman-v"),
        ("Core", "did you mean core"),
        ("claim.py", "no such file or folder; did you mean claims.py?"),
        ("claims.py/inside.py", "no such file"),
        ("claims.py:9-2", "FILE:FIRST-LAST"),
        ("--jobs=0", "jobs must be"),
        ("--macros=gone.tex", "gone.tex: no such file"),
    ],
)
def test_a_wrong_target_or_option_is_named(cli, claims, target, words):
    assert cli("check", claims("easy"), target).refused(words)


@pytest.mark.parametrize("target", [None, 3.5, object()])
def test_a_target_of_the_wrong_type_raises_a_value_error(target):
    with pytest.raises(ValueError, match=r"not a (statement|mathematical)"):
        rlproof.check(target)


def test_lines_select_claims_and_a_claim_counts_once(cli, claims):
    claims("easy", "wrong", "Claim(gamma <= 1)")
    run = cli("check", "claims.py:4", "claims.py:2", "./claims.py:2", "--json")
    assert (run.status, [step["line"] for step in run.steps]) == (0, [4, 2])


def test_each_file_imports_its_own_neighbours(write, claims):
    for folder, bound in (("one", 1), ("two", 0)):
        write(f"{folder}/shared.py", f"bound = {bound}")
        claims("from shared import bound", "Claim(gamma <= bound)", name=f"{folder}/c.py")
    result = rlproof.check("one/c.py", "two/c.py")
    assert [step.verdict for step in result] == ["proved", "refuted"]
    assert Path("two/shared.py").resolve() in result.inputs


def test_python_files_in_a_folder_are_named_but_not_run(cli, claims):
    claims("open('ran', 'w').close()", "easy", name="handed-in/claims.py")
    run = cli("check", "handed-in")
    assert (run.status, Path("ran").exists()) == (3, False)
    assert "handed-in/claims.py was not run" in run.out


def test_names_cannot_steer_the_terminal(cli, claims):
    run = cli("check", claims("Claim(gamma <= 0, id='\\x1b]0;x\\x07')", name="\x1b[2J.py"))
    assert run.status == 1
    assert not {"\x1b", "\x07"} & set(run.out)


def test_a_folder_that_shadows_one_of_ours_is_named(python, write):
    write("numeric/__init__.py", "")
    run = python("-m", "rlproof", "check", "core")
    assert run.refused(f"{Path('numeric').resolve()} shadows", "Rename it")


def test_a_neighbour_with_the_name_of_one_of_ours_is_named(cli, write, claims):
    write("numeric/mine.py", "")
    assert cli("check", claims("import numeric.mine")).refused("claims.py:2", "rename it")
