"""Has Python load a copy of the worktree, even where an editable install names the worktree itself."""

import importlib.machinery
import importlib.util
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
with open(os.path.join(HERE, "roots"), encoding="utf-8") as roots:
    WORKTREE, COPY, *OTHER_WORKTREES = roots.read().split("\0")

TYPE_CHECKING = False  # importing `typing` would slow every start
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any


def worktree_of(path: str) -> str:
    """One worktree may lie inside another."""
    holders = [root for root in [WORKTREE, COPY, *OTHER_WORKTREES] if (path + os.sep).startswith(root + os.sep)]
    return max(holders, key=len, default="")


def in_copy(path: str) -> str:
    real = os.path.realpath(path)
    if worktree_of(real) != WORKTREE:
        return path
    moved = COPY + real[len(WORKTREE) :]
    # A virtual environment in the copy is a link to the worktree's.
    return path if os.path.realpath(moved) == real else moved


class Redirect:
    """Asks the other finders, and moves what they find in the worktree."""

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "ModuleSpec | None":
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec:
                return self.moved(spec, spec.origin) if spec.has_location and spec.origin else spec
        return None

    def moved(self, spec: "ModuleSpec", origin: str) -> "ModuleSpec | None":
        if "site-packages" in origin:
            return spec
        if worktree_of(origin) in OTHER_WORKTREES:
            with open(os.path.join(HERE, "elsewhere"), "a", encoding="utf-8") as noted:
                noted.write(origin + "\0")
        file = in_copy(origin)
        if file == origin:
            return spec
        if not os.path.exists(file):
            raise ModuleNotFoundError(f"No module named {spec.name!r}", name=spec.name)
        return importlib.util.spec_from_file_location(spec.name, file)


sys.path[:] = [in_copy(entry) for entry in sys.path if os.path.abspath(entry) != HERE]
sys.meta_path.insert(0, Redirect())

# This file has taken the place of any that the user has.
own = importlib.machinery.PathFinder.find_spec("sitecustomize")
if own and own.loader:
    own.loader.exec_module(importlib.util.module_from_spec(own))
