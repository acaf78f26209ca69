"""Compile the docs' C++ blocks and follow their links: check_docs.py COMPILER FLAGS..."""

import re
import subprocess
import sys
from pathlib import Path

from extract_docs import source

ROOT = Path(__file__).resolve().parents[2]
pages = {page: page.read_text("utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}

broken = [
    f"{page}: no such file: {target}"
    for page, text in pages.items()
    for target in re.findall(r"\]\(([\w./-]+)(?:#[\w-]*)?\)", text)
    if not (page.parent / target).exists()
]
print(*broken, sep="\n")

# The PyTorch tests compile the pages that need libtorch.
code = source(page for page in pages if "#include <sso/interop/torch.hpp>" not in pages[page])
assert "#line" in code, "no C++ block was found"
compiler = [*sys.argv[1:], "-fsyntax-only", "-w", "-x", "c++", "-"]
compiled = subprocess.run(compiler, input=code, encoding="utf-8")
sys.exit(1 if broken else compiled.returncode)
