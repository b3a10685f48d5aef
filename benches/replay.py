"""Lays a repository's commits down as uncommitted work, one by one, and has `shipgate run` judge each.

It takes the newest commits that change both code and tests, and whose tests pass here. CLONE is reset
and its store is deleted, so give it a clone of its own, with the project's packages installed.
"""

import argparse
import json
import re
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path
from statistics import median
from typing import Any

SOURCE = re.compile(r"\.(py|[cm]?[jt]sx?|go|rs)$")
TEST = re.compile(r"(^|/)tests?/|[._]test\.|(^|/)test_")


def git(clone: Path, *words: str) -> str:
    identity = ["-c", "user.name=replay", "-c", "user.email=replay@example.com"]
    return subprocess.run(["git", *identity, *words], cwd=clone, check=True, capture_output=True, text=True).stdout


def changes_code_and_tests(clone: Path, commit: str, paths: list[str]) -> bool:
    sources = [path for path in paths if SOURCE.search(path)]
    code = [path for path in sources if not TEST.search(path)]
    is_rust = any(path.endswith(".rs") for path in code)
    has_inline_test = is_rust and bool(re.search(r"(?m)^[+-] *(#\[test\]|assert)", git(clone, "show", commit, "--", *code)))
    return bool(code) and (len(code) < len(sources) or has_inline_test)


def lay_down(clone: Path, commit: str, command: str) -> None:
    shutil.rmtree(clone / ".git/shipgate", ignore_errors=True)
    git(clone, "checkout", "--force", "-B", "main", f"{commit}^")
    git(clone, "clean", "-fd")
    (clone / "shipgate.toml").write_text(f"[suites.default]\ncommand = {json.dumps(command)}\n")
    git(clone, "add", "--force", "shipgate.toml")
    git(clone, "commit", "--no-verify", "--message=Declare the suite")
    git(clone, "cherry-pick", "--no-commit", commit)
    git(clone, "reset")


def timed(clone: Path, command: str | list[str]) -> tuple[subprocess.CompletedProcess[bytes], float]:
    began = time.perf_counter()
    done = subprocess.run(command, cwd=clone, shell=isinstance(command, str), capture_output=True, check=False)
    return done, time.perf_counter() - began


def findings(readiness: Any) -> list[Any]:
    return [finding for concern in readiness["concerns"] for finding in concern.get("findings", [])]


def is_blocked_by_proof(readiness: Any) -> bool:
    kinds = {finding["kind"] for finding in findings(readiness)}
    return bool((kinds | {concern["code"] for concern in readiness["concerns"]}) & {"failure_hidden", "other_checkout"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--command", required=True, help="the suite's")
    parser.add_argument("--tip", default="tip", help="a tag on the newest commit")
    parser.add_argument("--commits", type=int, default=30)
    parser.add_argument("--log", type=Path, help="gets each answer as a line of JSON")
    options = parser.parse_args()
    clone, seen, costs = options.clone, Counter[str](), list[float]()
    log = git(clone, "log", "--no-merges", "--min-parents=1", "--name-only", "--format=%x01%H", options.tip)
    for commit, *paths in (entry.split() for entry in log.split("\x01")[1:]):
        if len(costs) == options.commits or seen["red here"] == 2 * options.commits:
            break
        if not changes_code_and_tests(clone, commit, paths):
            continue
        lay_down(clone, commit, options.command)
        plain, alone = timed(clone, options.command)
        if plain.returncode:
            seen["red here"] += 1
            continue
        done, whole = timed(clone, [str(options.binary.resolve()), "run", "--format=json"])
        readiness = json.loads(done.stdout)["readiness"]
        costs.append(whole / alone)
        seen.update([readiness["proof"]["status"]])
        seen.update({"blocked": not readiness["ready"], "blocked by the proof": is_blocked_by_proof(readiness)})
        if options.log:
            with options.log.open("a") as answers:
                print(json.dumps({"commit": commit, "alone": alone, "whole": whole, **readiness}), file=answers)
    counts = ", ".join(f"{count:d} {what}" for what, count in sorted(seen.items()))
    print(f"{clone.name}: {len(costs)} commits; {counts}; median {median(costs):.1f}x the suite's time")


if __name__ == "__main__":
    main()
