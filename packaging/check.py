"""Installs each kind of package in an empty folder, with no Rust on the PATH, and uses it.

usage: python packaging/check.py DIST

DIST holds this platform's wheel, and what pack.py made of it. Nothing is downloaded.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Sequence
from pathlib import Path

PATH = os.pathsep.join(
    folder for folder in os.get_exec_path() if not shutil.which("cargo", path=folder)
)
HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "check", "version": "1"},
}
PLAN = {"name": "qa_plan", "arguments": {"task": "Fines", "critical_points": ["cap"]}}


def program(name: str, path: str | Path = PATH) -> str:
    return shutil.which(name, path=path) or sys.exit(f"{name} is not in {path}")


def environment(home: Path) -> dict[str, str]:
    own = {
        "HOME": home,
        "XDG_DATA_HOME": home / "data",
        "npm_config_cache": home / "npm",
    }
    fixed = {"PATH": PATH, "npm_config_update_notifier": "false"}
    return {**os.environ, **fixed, **{name: str(it) for name, it in own.items()}}


def run(home: Path, *words: str | Path) -> str:
    return subprocess.check_output(
        words, cwd=home, env=environment(home), encoding="utf-8"
    )


def from_wheel(dist: Path, home: Path) -> str:
    scripts = home / "venv" / ("Scripts" if os.name == "nt" else "bin")
    run(home, sys.executable, "-m", "venv", "venv")
    run(home, program("pip", scripts), "install", "--no-index", *dist.glob("*.whl"))
    return program("shipgate", scripts)


def from_npm(dist: Path, home: Path) -> str:
    packages = dist.glob("npm/*.tgz")
    run(home, program("npm"), "install", "--offline", "--prefix", home, *packages)
    return program("shipgate", home / "node_modules/.bin")


def from_archive(dist: Path, home: Path) -> str:
    (path,) = dist.glob("archives/*.tar.gz")
    with tarfile.open(path) as archive:
        archive.extractall(home / "bin", filter="data")
    return program("shipgate", home / "bin")


def from_init_under_npx(dist: Path, home: Path) -> str:
    """The program that the settings name, once npm's cache is gone."""
    packages = [f"--package={package}" for package in dist.glob("npm/*.tgz")]
    npx = [program("npx"), "--offline", "--yes", *packages]
    run(home, *npx, "shipgate", "init", "claude")
    shutil.rmtree(home / "npm")
    settings = json.loads((home / ".mcp.json").read_text("utf-8"))
    return str(settings["mcpServers"]["shipgate"]["command"])


def check_server(shipgate: str, home: Path) -> None:
    messages: Sequence[dict[str, object]] = [
        {"id": 1, "method": "initialize", "params": HELLO},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": PLAN},
    ]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [shipgate], cwd=home, env=environment(home), stdin=pipe, stdout=pipe
    ) as server:
        assert server.stdin and server.stdout
        for message in messages:
            server.stdin.write(
                json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"
            )
            server.stdin.flush()
            if "id" in message:
                reply = json.loads(server.stdout.readline())
    assert "plan_id" in reply["result"]["content"][0]["text"], reply
    assert server.returncode == 0


def main(dist: Path) -> None:
    for install in [from_wheel, from_npm, from_archive, from_init_under_npx]:
        with tempfile.TemporaryDirectory() as folder:
            home = Path(folder)
            shipgate = install(dist, home)
            demo = run(home, shipgate, "demo")
            assert "Ready to ship" in demo, demo
            assert "failure_hidden" in demo or os.name == "nt", demo
            check_server(shipgate, home)
            refusal = subprocess.run(
                [shipgate, "grade"], capture_output=True, check=False
            )
            assert refusal.returncode == 2, refusal
        print(f"{install.__name__}: ok")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve()) if len(sys.argv) == 2 else sys.exit(__doc__)
