"""Makes the npm packages and the plain archives from the wheels in a folder.

usage: python packaging/pack.py DIST

All three then hold the same binary, which is compiled once for each platform.
"""

import io
import json
import os
import re
import sys
import tarfile
import tomllib
import zipfile
from dataclasses import dataclass
from pathlib import Path

NAME = "shipgate-mcp"
ROOT = Path(__file__).resolve().parent.parent
CRATE = tomllib.loads((ROOT / "Cargo.toml").read_text("utf-8"))["package"]
PROGRAMS = ("shipgate", "shipgate.exe", "shipgate.mjs")


@dataclass(frozen=True)
class Platform:
    """`tag` matches a wheel's platform tag. The others are npm's names."""

    tag: str
    os: str
    cpu: str
    libc: str | None = None

    @property
    def name(self) -> str:
        return f"{self.os}-{self.cpu}" + ("-musl" if self.libc == "musl" else "")

    @property
    def program(self) -> str:
        return "shipgate.exe" if self.os == "win32" else "shipgate"


PLATFORMS = [
    Platform("(many)?linux.*_x86_64", "linux", "x64", "glibc"),
    Platform("(many)?linux.*_aarch64", "linux", "arm64", "glibc"),
    Platform("musllinux.*_x86_64", "linux", "x64", "musl"),
    Platform("musllinux.*_aarch64", "linux", "arm64", "musl"),
    Platform("macosx.*_x86_64", "darwin", "x64"),
    Platform("macosx.*_arm64", "darwin", "arm64"),
    Platform("win_amd64", "win32", "x64"),
    Platform("win_arm64", "win32", "arm64"),
]


def platform_of(wheel: Path) -> Platform:
    tag = wheel.stem.split("-")[-1]
    for platform in PLATFORMS:
        if re.fullmatch(platform.tag, tag):
            return platform
    sys.exit(f"{wheel} is for an unknown platform; add it to PLATFORMS in {__file__}")


def program_in(wheel: Path, platform: Platform) -> bytes:
    with zipfile.ZipFile(wheel) as files:
        ending = f".data/scripts/{platform.program}"
        (name,) = (name for name in files.namelist() if name.endswith(ending))
        return files.read(name)


def write_archive(path: Path, files: dict[str, bytes], folder: str = "") -> None:
    path.parent.mkdir(exist_ok=True)
    files = {**files, "LICENSE": (ROOT / "LICENSE").read_bytes()}
    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(folder + name)
            entry.size, entry.mode = len(content), 0o755 if name in PROGRAMS else 0o644
            archive.addfile(entry, io.BytesIO(content))
    print(path)


def write_npm_package(
    dist: Path, name: str, fields: dict[str, object], files: dict[str, bytes]
) -> None:
    manifest = {"name": name, "version": CRATE["version"], "license": CRATE["license"]}
    # npm's provenance wants the repository that built the package.
    if repository := os.environ.get("GITHUB_REPOSITORY"):
        url = f"git+{os.environ['GITHUB_SERVER_URL']}/{repository}.git"
        manifest["repository"] = {"type": "git", "url": url}
    files = {"package.json": json.dumps(manifest | fields, indent=2).encode(), **files}
    write_archive(dist / "npm" / f"{name}-{CRATE['version']}.tgz", files, "package/")


def pack_platform(dist: Path, wheel: Path, platform: Platform) -> None:
    files = {platform.program: program_in(wheel, platform)}
    write_archive(dist / "archives" / f"shipgate-{platform.name}.tar.gz", files)
    fields: dict[str, object] = {
        "description": f"The program of {NAME} for {platform.name}",
        "os": [platform.os],
        "cpu": [platform.cpu],
        # Yarn would leave it in a zip file, from which it cannot be started.
        "preferUnplugged": True,
    }
    if platform.libc:
        fields["libc"] = [platform.libc]
    write_npm_package(dist, f"{NAME}-{platform.name}", fields, files)


def pack_launcher(dist: Path, platforms: list[Platform]) -> None:
    fields = {
        "description": CRATE["description"],
        "keywords": CRATE["keywords"],
        "bin": {"shipgate": "shipgate.mjs"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {
            f"{NAME}-{platform.name}": CRATE["version"] for platform in platforms
        },
    }
    sources = [ROOT / "packaging/npm/shipgate.mjs", ROOT / "README.md"]
    write_npm_package(dist, NAME, fields, {it.name: it.read_bytes() for it in sources})


def main(dist: Path) -> None:
    wheels = sorted(dist.glob("*.whl"))
    platforms = [platform_of(wheel) for wheel in wheels]
    if not wheels or len(set(platforms)) < len(wheels):
        sys.exit(f"{dist} must hold wheels, and only one for each platform")
    for wheel, platform in zip(wheels, platforms, strict=True):
        pack_platform(dist, wheel, platform)
    pack_launcher(dist, platforms)


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
