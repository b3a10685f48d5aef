#!/usr/bin/env python3
"""Times the stop on a change of 5,000 files with 100,000 tests, for docs/speed.md.

usage: benches/large_change.py BINARY
"""

import argparse
import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from measure import Measure, call, medians, row, run, table
from run import commit, enter_repository, write

FILES, TESTS_IN_A_FILE = 5000, 20
STORE, SAVED_STORE = Path(".git/shipgate"), Path(".git/saved-store")


def write_tests(method: str) -> None:
    """Every test calls this method, so another name edits them all."""
    for file in range(FILES):
        tests = (
            f"def test_item_{n}():\n    cart = Cart()\n    cart.{method}('item {n}', {n})\n"
            f"    assert price(cart) == {n}\n    assert cart.count() == 1\n\n"
            for n in range(file * TESTS_IN_A_FILE, (file + 1) * TESTS_IN_A_FILE)
        )
        write(f"tests/p{file // 50}/test_m{file}.py", "from shop import Cart, price\n\n" + "".join(tests))


def import_passes(shipgate: Path) -> None:
    modules = ((n, n // TESTS_IN_A_FILE) for n in range(FILES * TESTS_IN_A_FILE))
    cases = (f'<testcase classname="tests.p{m // 50}.test_m{m}" name="test_item_{n}"/>\n' for n, m in modules)
    write("junit.xml", f"<testsuite>\n{''.join(cases)}</testsuite>\n")
    call(shipgate, "testrun.import", paths=["junit.xml"], exitCode=0)


def hook(shipgate: Path, event: str) -> Measure:
    return run(shipgate, "hook", stdin=json.dumps({"hook_event_name": event, "session_id": "bench"}).encode())


def large_change(shipgate: Path, rounds: int) -> None:
    def first_stop() -> Measure:
        """The store is put back, so that no round finds the files already parsed."""
        shutil.rmtree(STORE)
        shutil.copytree(SAVED_STORE, STORE)
        return hook(shipgate, "Stop")

    def begin_turn() -> None:
        time.sleep(1)  # Git rereads a file that is as new as its index.
        commit()
        hook(shipgate, "UserPromptSubmit")

    edit, run_tests = partial(write_tests, "put"), partial(import_passes, shipgate)
    add = partial(write_tests, "add")
    changes: list[tuple[str, list[Callable[[], None]]]] = [
        ("adds them all", [begin_turn, add]),
        ("edits them all", [add, begin_turn, edit]),
        ("edits them all, and they have passed", [add, begin_turn, edit, run_tests]),
        ("edits them all after a run", [add, begin_turn, run_tests, edit]),
    ]
    table("the change", "the stop")
    for label, steps in changes:
        enter_repository()
        for step in steps:
            step()
        shutil.copytree(STORE, SAVED_STORE)
        row(label, *medians(first_stop, rounds=rounds))


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("binary", type=Path, help="a release build")
    options.add_argument("--rounds", type=int, default=3)
    given = options.parse_args()
    for name in [name for name in os.environ if name.startswith(("SHIPGATE_", "CLAUDE_"))]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as tempfile.tempdir:
        large_change(given.binary.resolve(), given.rounds)
