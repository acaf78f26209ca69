"""Compile the headers without a warning: check_headers.py BUILD_FOLDER alone|together"""

import sys

from compiler import ROOT, syntax_errors

build, mode = sys.argv[1:]
names = [path.relative_to(ROOT / "include") for path in sorted(ROOT.glob("include/sso/**/*.hpp"))]
ours = [f"#include <{name}>\n" for name in names if "interop/torch" not in name.as_posix()]
assert ours, "no header was found"
everything = "".join(ours)
xtensor_blas = "#include <xtensor-blas/xlinalg.hpp>\n"

cases = {
    "alone": [(line, line, [], []) for line in ours],
    "together": [
        ("without oneDNN and OpenMP", everything, [], ["-DSSO_USE_ONEDNN", "-fopenmp"]),
        ("after xtensor-blas", xtensor_blas + everything, ["-DHAVE_CBLAS=1"], []),
        ("before xtensor-blas", everything + xtensor_blas, ["-DHAVE_CBLAS=1", "-std=gnu++23"], []),
    ],
}[mode]
report = [
    f"{title}\n{errors}"
    for title, code, flags, without in cases
    if (errors := syntax_errors(build, code, flags, without))
]
sys.exit("\n".join(report) or 0)
