"""Boots a guest with SoftRoCE and rdmadoctor, and runs a shell or one command there."""

import argparse
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from debian import LabError
from guests import GuestConfig, console_of, fill_shared_folder, qemu_command, running
from kernels import SUITES, get_kernel


def run_command(config: GuestConfig, folder: Path, words: list[str]) -> int:
    (folder / "command").write_text(words[0] if len(words) == 1 else shlex.join(words))
    (folder / "output").touch()
    command = [*qemu_command(config, 1, "command", folder), "-serial", f"file:{folder}/console"]
    with running(command) as qemu, open(folder / "output", "rb") as output:
        while qemu.returncode is None:
            try:
                qemu.wait(0.2)
            except subprocess.TimeoutExpired:
                pass
            sys.stdout.buffer.write(output.read())
            sys.stdout.flush()
    if not (folder / "status").exists():
        raise LabError("the guest stopped early\n" + console_of(folder))
    return int((folder / "status").read_text())


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lab", description=__doc__)
    parser.add_argument("--binary", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--kernel", choices=SUITES)
    parser.add_argument("--cpus", type=int, default=1)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    if not args.command and not sys.stdin.isatty():
        parser.error("a shell needs a terminal: give a command")
    config = GuestConfig(get_kernel(args.kernel), args.binary, args.cpus)
    with tempfile.TemporaryDirectory(prefix="rdmadoctor-lab-") as parent:
        folder = Path(parent, "node1")
        fill_shared_folder(folder, config)
        if args.command:
            return run_command(config, folder, args.command)
        return subprocess.call([*qemu_command(config, 1, "shell", folder),
                                "-chardev", "stdio,id=console,signal=off",
                                "-serial", "chardev:console"])


if __name__ == "__main__":
    try:
        sys.exit(main())
    except LabError as error:
        sys.exit(f"lab: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
