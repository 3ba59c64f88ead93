"""Other people's programs, for tests: unpacked into the cache, so that no daemon starts."""

import zlib
from pathlib import Path

from debian import CACHE, Suite, own_suite, run
from kernels import cached

SOURCE = Path(__file__).resolve().parents[2]
DIST = SOURCE / "dist"


def from_debian(*packages: str) -> Path:
    """Returns a root with only these packages, from this machine's own suite."""
    return cached("only-" + "_".join(packages),
                  lambda home, scratch: Suite(own_suite(), scratch).unpack(list(packages), home))


def with_dependencies(*packages: str) -> Path:
    """Returns a root with these packages, and those dependencies that are not installed here."""

    def unpack(home: Path, scratch: Path) -> None:
        lists = Suite(own_suite(), scratch)
        states = run("dpkg-query", "--show", "--showformat", "${db:Status-Status} ${Package}\n")
        needed = {it for it in lists.closure(*packages)
                  if f"installed {it}" not in states.splitlines()}
        lists.unpack(sorted(needed | set(packages)), home)

    return cached("with-" + "_".join(packages), unpack)


def whole_root(suite: str, *packages: str) -> Path:
    """Returns a root of any suite, with these packages and all that they depend on."""

    def unpack(home: Path, scratch: Path) -> None:
        lists = Suite(suite, scratch)
        lists.unpack(lists.closure(*packages), home)

    return cached(f"root-{suite}-{zlib.crc32(' '.join(packages).encode()):08x}", unpack)


def from_conda_forge(*packages: str) -> Path:
    """Returns a conda prefix. It is made in place, since its files may contain its path."""
    prefix = CACHE / ("conda-" + "_".join(packages))
    if not (prefix / "complete").exists():
        run("micromamba", "create", "--yes", "--override-channels", "--channel", "conda-forge",
            "--prefix", prefix, *packages)
        (prefix / "complete").touch()
    return prefix
