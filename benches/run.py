#!/usr/bin/env python3
"""Measures a release build beside its peers and prints the tables of docs/speed.md.

Needs Linux, git and Python 3.10. The peers are installed with pip under target/.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import measure
from measure import ROUNDS, Measure, Server, Work, medians, row, run, start, table

PROJECT = Path(__file__).resolve().parent.parent
PEERS = PROJECT / "target/peers"
shipgate = PROJECT / "target/release/shipgate"


def peer(program: str) -> Path:
    if not (PEERS / "bin" / program).exists():
        subprocess.run([sys.executable, "-m", "venv", PEERS], check=True)
        wanted = ["mk-qa-master==1.4.0", "mcp<2", "junitparser==5.0.3", "pytest"]
        subprocess.run([PEERS / "bin/pip", "install", "--quiet", *wanted], check=True)
    return PEERS / "bin" / program


# Each of these does the work once, in a fresh process.


def call(tool: str, **arguments: object) -> Measure:
    return measure.call(shipgate, tool, **arguments)


def check_plan(program: Path, points: list[str]) -> Measure:
    server = Server(program)
    plan = server.call("qa_plan", task="Bench", critical_points=points)["plan_id"]
    began = time.perf_counter()
    assert server.call("verify_plan", plan_id=plan, auto_discover=True)["status"] == "passed"
    return server.finish(time.perf_counter() - began)


def grade(report: str) -> Measure:
    return run(shipgate, "grade", report, statuses=(0, 1))


def import_again(report: str, **arguments: object) -> Measure:
    os.utime(report)
    return call("testrun.import", paths=[report], exitCode=0, **arguments)


def verify() -> Measure:
    return call("pdlc.verify", testRunId="latest")


def hook(event: str = "Stop") -> Measure:
    fields = {"hook_event_name": event, "session_id": "bench"}
    return run(shipgate, "hook", stdin=json.dumps(fields).encode())


# Projects and reports to work on.


def git(*words: str) -> None:
    settings = ["user.name=bench", "user.email=bench@example.com", "gc.auto=0"]
    options = [word for setting in settings for word in ("-c", setting)]
    subprocess.run(["git", *options, *words], check=True, stdout=subprocess.DEVNULL)


def commit() -> None:
    git("add", "--all")
    git("commit", "--allow-empty", "--message=Work")


def enter_repository() -> None:
    os.chdir(tempfile.mkdtemp())
    git("init", "--initial-branch=main")
    write(".gitignore", "*.xml\n*.json\n")
    commit()


def write(name: str, text: str) -> None:
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def edit() -> None:
    write("code.py", f"EDITED = {time.time_ns()}\n")


def write_tests(count: int) -> None:
    """The tests whose results `junit` gives."""
    for module in range(count // 100):
        numbers = range(module * 100, module * 100 + 100)
        tests = (f"def test_{n:07}():\n    assert abs(-{n}) == {n}\n\n" for n in numbers)
        write(f"tests/test_m{module}.py", "".join(tests))


def junit(name: str, cases: int, failing_one_in: int = 0, output_megabytes: int = 0) -> str:
    with open(name, "w") as report:
        report.write("<testsuite>\n")
        for n in range(cases):
            report.write(f'<testcase classname="tests.test_m{n // 100}" name="test_{n:07}" time="0.01">')
            if failing_one_in and n % failing_one_in == 0:
                report.write(f'<failure message="AssertionError: expected {n % 997} to be 0"/>')
            report.write("</testcase>\n")
        report.write("<system-out>")
        report.writelines("a line of output 20\n" * 50_000 for _ in range(output_megabytes))
        report.write("</system-out></testsuite>\n")
    return name


def pytest_report(rows: int) -> list[str]:
    """Returns the ids of 50 of its tests."""
    name = "tests/test_m{0}.py::test_{1:07}".format
    stage = {"duration": 0.000125, "outcome": "passed"}
    with open("report.json", "w") as report:
        report.write('{"exitcode": 0, "tests": [')
        for n in range(rows):
            nodeid = name(n // 100, n)
            keywords = [*nodeid.split("::"), "tests", "library", ""]
            test = {"nodeid": nodeid, "lineno": 12, "outcome": "passed", "keywords": keywords}
            stages = dict.fromkeys(["setup", "call", "teardown"], stage)
            report.write(("," if n else "") + json.dumps({**test, **stages}))
        report.write("]}")
    return [name(n // 100, n) for n in range(0, rows, rows // 50)]


# Each of these prints a table.


def peers() -> None:
    plans, parser = peer("mk-qa-master"), peer("junitparser")
    enter_repository()
    points = pytest_report(100_000)
    green, red = junit("green.xml", 100_000), junit("red.xml", 100_000, failing_one_in=50)
    import_again(green)
    call("regression.freeze", testRunId="latest")

    def compare(work: str, name: str, *works: Work, rounds: int = ROUNDS) -> None:
        theirs, ours = medians(*works, rounds=rounds)
        row(work, f"{name} {theirs}", ours, f"{theirs.seconds / ours.seconds:.1f}x")

    # On the green file, since on a red one it stops at the first failure.
    parse = partial(run, parser, "verify", green)
    table("work", "peer", "Shipgate", "faster by")
    compare("start to `tools/list`", "mk-qa-master", partial(start, plans), partial(start, shipgate))
    checks = (partial(check_plan, program, points) for program in (plans, shipgate))
    compare("`verify_plan`, 50 points, 100,000 pytest rows", "mk-qa-master", *checks, rounds=3)
    compare("`grade`, 100,000 JUnit cases", "junitparser", parse, partial(grade, red))
    compare("`testrun.import` of the same, ids known", "junitparser", parse, partial(import_again, red))
    compare("`pdlc.verify` on it, 100,000 frozen", "junitparser", parse, verify)


def scale() -> None:
    table("report", "`grade`", "`testrun.import`, ids known", "`pdlc.verify`", "store a result")
    for label, cases, failing_one_in, output_megabytes in [
        ("100,000 passing", 100_000, 0, 0),
        ("1,000,000 passing", 1_000_000, 0, 0),
        ("100,000 failing", 100_000, 1, 0),
        ("1,000,000 failing", 1_000_000, 1, 0),
        ("100,000 passing, 100 MB of output", 100_000, 0, 100),
    ]:
        enter_repository()
        report = junit("junit.xml", cases, failing_one_in, output_megabytes)
        import_again(report)
        store = Path(".git/shipgate/store.db")
        before = store.stat().st_size
        measures = medians(partial(grade, report), partial(import_again, report), verify, rounds=3)
        row(label, *measures, f"{(store.stat().st_size - before) / 3 / cases:.0f} bytes")


def history() -> None:
    def run_again() -> Measure:
        edit()
        return import_again("junit.xml")

    def on_a_new_branch(start: str) -> Measure:
        git("switch", "--quiet", "--create", f"work-{time.time_ns()}", start)
        edit()
        commit()
        return import_again("junit.xml")

    table("earlier", "`testrun.import`", "`pdlc.verify`", "a stop after the edit")
    histories: list[tuple[Work, str, tuple[int, int]]] = [
        (run_again, "runs", (10, 1000)),
        (partial(on_a_new_branch, "main"), "branches from main", (50, 500)),
        (partial(on_a_new_branch, "HEAD"), "branches, each on the last", (50, 500)),
    ]
    for turn, unit, sizes in histories:
        enter_repository()
        write_tests(1000)
        commit()
        junit("junit.xml", 1000, failing_one_in=50)
        done = 0
        for size in sizes:
            for _ in range(size - done):
                turn()
            row(f"{size:,} {unit}", *medians(turn, verify, hook))
            done = size + ROUNDS


def worktree() -> None:
    def sources() -> None:
        for n in range(50_000):
            write(f"src/m{n // 100}/f{n}.py", f"N = {n}\n")
        time.sleep(1)  # Git rereads a file that is as new as its index.
        commit()

    def tests() -> None:
        write_tests(20_000)
        time.sleep(1)
        commit()

    def untracked() -> None:
        for n in range(100_000):
            write(f"data/d{n // 100}/{n}.csv", f"{n}\n")

    def links() -> None:
        for n in range(3000):
            os.symlink(f"../target/{n}", f"link{n}")

    def large() -> None:
        with open("model.bin", "wb") as model:
            model.truncate(2 << 30)

    table("worktree", "`git status -uall`", "an idle stop", "`pdlc.verify`", "`testrun.import`")
    for label, fill, cases in [
        ("50,000 committed files", sources, 1000),
        ("20,000 tests in 200 files, all run", tests, 20_000),
        ("100,000 untracked files", untracked, 1000),
        ("3,000 untracked links", links, 1000),
        ("an untracked file of 2 GB", large, 1000),
    ]:
        enter_repository()
        fill()
        edit()
        report = junit("junit.xml", cases)
        import_again(report)
        hook("SessionStart")
        status = partial(run, "git", "status", "-uall")
        row(label, *medians(status, hook, verify, partial(import_again, report)))


def criteria() -> None:
    enter_repository()
    report, server = junit("junit.xml", 60_000), Server(shipgate)
    import_again(report)
    made = server.call("feature.implement", title="Bench", acceptanceCriteria=list(map(str, range(1800))))
    ties = [
        {"acId": criterion["acId"], "caseId": f"*::test_{n:06}*"}
        for n, criterion in enumerate(made["acceptanceCriteria"])
    ]
    server.call("feature.verify", featureId=made["featureId"], cases=ties)
    server.finish(0)
    table("criteria", "`testrun.import`", "`pdlc.verify`")
    turn = partial(import_again, report, featureId=made["featureId"])
    row("1,800 patterns and 60,000 ids", *medians(turn, verify, rounds=3))


def overhead() -> None:
    """Pytest's time varies by more than Shipgate adds, so a stand-in copies its report instead."""
    pytest = peer("pytest")
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    enter_repository()
    write_tests(1000)
    write("bin/pytest", '#!/bin/sh\nexec cp junit.xml "${1#--junitxml=}"\n')
    os.chmod("bin/pytest", 0o755)
    write("shipgate.toml", "suites.default.command = 'bin/pytest'\n")
    commit()

    def gated() -> Measure:
        edit()
        return run(shipgate, "run")

    alone = partial(run, pytest, "-q")
    reporting = partial(run, pytest, "-q", "--junitxml=junit.xml")
    table("suite", "pytest", "pytest, writing its report", "`shipgate run`, less the runner")
    row("1,000 tests that do nothing", *medians(alone, reporting, gated, rounds=21))


if __name__ == "__main__":
    tables: list[Callable[[], None]] = [peers, scale, history, worktree, criteria, overhead]
    parts = {part.__name__: part for part in tables}
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    options.add_argument("--binary", type=Path, help="measure this one, and build none")
    given = options.parse_args()
    if unknown := set(given.parts) - set(parts):
        options.error(f"no such part: {unknown.pop()}")
    if given.binary:
        shipgate = given.binary.resolve()
    else:
        subprocess.run(["cargo", "build", "--release", "--locked"], cwd=PROJECT, check=True)
    for name in [name for name in os.environ if name.startswith(("SHIPGATE_", "QA_", "MK_QA_", "CLAUDE_"))]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as tempfile.tempdir:
        for name in given.parts or parts:
            parts[name]()
