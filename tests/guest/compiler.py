"""The compiler command that Meson uses for these tests, for checking other code with it."""

import json
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def command(build):
    entries = json.loads((Path(build) / "compile_commands.json").read_text())
    entry = next(entry for entry in entries if entry["file"].endswith("guest/layouts.cpp"))
    words = shlex.split(entry["command"])
    return [*words[: words.index("-MD")], "-fdiagnostics-color=never"]


def syntax_errors(build, code, flags=(), without=()):
    """What the compiler says against `code`: nothing if it compiles."""
    words = [word for word in command(build) if word not in without]
    words += [*flags, "-fsyntax-only", "-x", "c++", "-"]
    done = subprocess.run(words, input=code, cwd=build, capture_output=True, encoding="utf-8")
    return "" if done.returncode == 0 else done.stderr or f"exit status {done.returncode}"


def headers():
    """Our headers, but for those that need libtorch."""
    paths = sorted(ROOT.glob("include/sso/**/*.hpp"))
    assert paths, "no header was found"
    names = [path.relative_to(ROOT / "include").as_posix() for path in paths]
    return [name for name in names if not name.startswith("sso/interop/torch")]
