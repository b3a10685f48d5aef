"""Runs `unittest ARGUMENTS` or `manage.py ARGUMENTS`, and writes JUnit XML with pytest's ids."""

from __future__ import annotations

import functools
import os
import re
import runpy
import sys
import unittest
from typing import Any
from xml.etree import ElementTree

START_DIRECTORY = os.getcwd()
NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
EXCEPTION_LINE = re.compile(r"^(?!Traceback )\S.*", re.MULTILINE)


@functools.lru_cache(maxsize=1024)
def from_start_directory(module: str) -> str:
    """The module's name by its file, so that `discover -s` does not change it."""
    path = module.replace(".", os.sep) + ".py"
    files = (os.path.abspath(os.path.join(folder, path)) for folder in sys.path)
    file = next(filter(os.path.isfile, files), "")
    if not file.startswith(START_DIRECTORY + os.sep):
        return module
    return os.path.relpath(file, START_DIRECTORY)[: -len(".py")].replace(os.sep, ".")


def names(test: Any) -> tuple[str, str]:
    """Its class and its name."""
    test = getattr(test, "test_case", test)  # a subtest is part of its test
    if type(test).__module__ == "unittest.loader":  # a module that did not load, or skipped itself
        return "", from_start_directory(test._testMethodName)
    fixture = re.fullmatch(r"(\w+) \((.*)\)", test.id())  # setUpClass (tests.test_a.Loans)
    owner, _, name = (fixture[2], "", fixture[1]) if fixture else test.id().rpartition(".")
    module, _, kind = owner.rpartition(".")
    return (f"{from_start_directory(module)}.{kind}" if module else owner), name


def write_report(path: str, result: unittest.TestResult, passed: list[tuple[str, str]]) -> None:
    # Each test has one row, and the later of two outcomes stands.
    rows = {test: ("", "", "") for test in passed}
    rows.update({names(test): ("skipped", str(why), "") for test, why in result.skipped})
    rows.update({names(test): ("skipped", "expected failure", "") for test, _ in result.expectedFailures})
    rows.update({names(test): ("failure", "Unexpected success", "") for test in result.unexpectedSuccesses})
    for test, trace in reversed(result.failures + result.errors):
        exception = EXCEPTION_LINE.search(trace)
        message = exception[0] if exception else ""
        rows[names(test)] = ("failure", message if names(test)[0] else "collection failure", trace)
    if result.shouldStop and result.wasSuccessful():
        return  # it was interrupted

    suite = ElementTree.Element("testsuite", name="unittest")
    for (owner, name), (tag, message, trace) in rows.items():
        row = ElementTree.SubElement(suite, "testcase", classname=owner, name=name)
        if tag:
            outcome = ElementTree.SubElement(row, tag, message=NOT_IN_XML.sub("?", message))
            outcome.text = NOT_IN_XML.sub("?", trace)
    ElementTree.ElementTree(suite).write(path, encoding="utf-8")


def report_the_next_run(path: str) -> None:
    run = unittest.TextTestRunner.run

    def run_and_report(runner: Any, tests: Any) -> Any:
        # A run that a test starts for itself is no part of this one.
        unittest.TextTestRunner.run = run  # type: ignore[method-assign]
        result, passed = runner._makeResult(), []
        add_success = result.addSuccess

        def note_success(test: Any) -> None:
            passed.append(names(test))
            add_success(test)

        result.addSuccess, runner._makeResult = note_success, lambda: result
        run(runner, tests)
        write_report(path, result, passed)
        return result

    unittest.TextTestRunner.run = run_and_report  # type: ignore[method-assign,assignment]


report_the_next_run(os.environ.pop("SHIPGATE_REPORT"))
del sys.argv[0]
if sys.argv[0] == "unittest":
    sys.path[0] = START_DIRECTORY
    runpy.run_module("unittest", run_name="__main__", alter_sys=True)
else:
    sys.path[0] = os.path.dirname(os.path.abspath(sys.argv[0]))
    runpy.run_path(sys.argv[0], run_name="__main__")
