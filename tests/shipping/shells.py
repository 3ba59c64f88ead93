"""Asks real shells what they would complete."""

import os
import pty
import select
import shlex
import subprocess
from pathlib import Path

# After this setup, Escape-* puts every match on the command line in both shells.
SETUP = {
    "bash": "source {generated}/rdmadoctor",
    "zsh": "fpath=({generated} $fpath); autoload -U compinit; compinit -uD; bindkey -e;"
           "every() {{ _main_complete; compstate[insert]=all; compstate[list]=; }};"
           r"zle -C every complete-word every; bindkey '\e*' every",
}
START = {"bash": ["bash", "--norc", "-i"], "zsh": ["zsh", "-f", "-i"]}


def type_lines(shell: str, lines: list[str], folder: Path, env: dict[str, str]) -> None:
    """Waits for the prompt before each line, which a terminal not yet in raw mode would alter."""
    near, far = pty.openpty()
    process = subprocess.Popen(["setsid", "--ctty", *START[shell]], cwd=folder, stdin=far,
                               stdout=far, stderr=far, env={**env, "PS1": "0@ready@"})
    try:
        seen = b""
        for number, line in enumerate([*lines, ""]):
            while f"{number}@ready@".encode() not in seen:
                assert select.select([near], [], [], 120)[0], seen
                seen += os.read(near, 65536)
            os.write(near, f"PS1={number + 1}@ready'@'; {line}\n".encode())
    finally:
        process.kill()
        process.wait()
        os.close(near)
        os.close(far)


def completions(shell: str, generated: Path, folder: Path, typed: list[str]) -> dict[str, set[str]]:
    """Maps each text typed after "rdmadoctor " to its completions, with quoting removed."""
    env = {"PATH": os.environ["PATH"], "HOME": str(folder / "home"), "TERM": "dumb",
           "SYSFS_PATH": str(folder / "sys"), "LC_ALL": "C.UTF-8"}
    answers = [folder / f"home/{shell}{number}" for number in range(len(typed))]
    if shell == "fish":
        script = [f"complete -C {shlex.quote('rdmadoctor ' + text)} | cut -f 1 >{answer}"
                  for text, answer in zip(typed, answers)]
        done = subprocess.run(
            ["fish", "--no-config", "-c",
             "\n".join([f"source {generated}/rdmadoctor.fish", *script])],
            cwd=folder, env=env, capture_output=True, text=True)
        assert not done.stderr, done.stderr
        return {text: set(it.read_text().splitlines()) for text, it in zip(typed, answers)}
    lines = [SETUP[shell].format(generated=generated),
             r"""rdmadoctor() { printf '%s\n' "$@" >$answer; }""",
             *(f"answer={it}; rdmadoctor {text}\x1b*" for text, it in zip(typed, answers))]
    type_lines(shell, lines, folder, env)
    return {text: set(it.read_text().splitlines()[text.count(" "):]) - {""}
            for text, it in zip(typed, answers)}
