"""Each case of misuse.cpp gives exactly one compile error, which starts with `sso: `."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

source = Path(__file__).with_name("misuse.cpp")
commands = json.loads((Path(sys.argv[1]) / "compile_commands.json").read_text())
entry = next(entry for entry in commands if entry["file"].endswith(source.name))
words = shlex.split(entry["command"])
compiler = [word for word in words[: words.index("-MD")] if "diagnostics-color" not in word]


def errors(case):
    result = subprocess.run(
        [*compiler, "-fsyntax-only", "-USSO_USE_ONEDNN", f"-DCASE={case}", str(source)],
        cwd=entry["directory"],
        capture_output=True,
        text=True,
        check=False,
    )
    return re.findall(r"\berror: (.*)", result.stderr)


assert errors(0) == []
cases = re.findall(r"CASE == (\d+) +// error: (.*)", source.read_text())
assert len(cases) == source.read_text().count("CASE ==")
for case, expected in cases:
    found = errors(case)
    assert len(found) == 1, f"case {case} gives {found}"
    assert re.match(f"static assertion failed.*: sso: {expected}", found[0]), found
