"""The compiler command that Meson uses for these tests, for checking other code with it."""

import json
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def syntax_errors(build, code, flags=(), without=()):
    """What the compiler says against `code`: nothing if it compiles."""
    entries = json.loads((Path(build) / "compile_commands.json").read_text())
    entry = next(entry for entry in entries if entry["file"].endswith("guest/layouts.cpp"))
    words = shlex.split(entry["command"])
    command = [word for word in words[: words.index("-MD")] if word not in without]
    command += [*flags, "-fsyntax-only", "-fdiagnostics-color=never", "-x", "c++", "-"]
    done = subprocess.run(command, input=code, cwd=build, capture_output=True, encoding="utf-8")
    return "" if done.returncode == 0 else done.stderr or f"exit status {done.returncode}"
