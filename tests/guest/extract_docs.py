"""Write the C++ blocks of Markdown pages into one source file: extract_docs.py OUT PAGE...

A block's #include lines go to the top. The rest are statements, which see `W`, `G`, `opt`,
`state` and the names from the page's earlier blocks. Comments above a fence change that:

    <!-- namespace scope -->     the block holds templates, types or functions
    <!-- given: int steps; -->   declarations that the block needs and does not show
"""

import re
import sys
from pathlib import Path

BLOCK = re.compile(r"((?:^<!--(?:(?!-->).)*-->\n+)*)^```cpp\n(.*?)^```", re.M | re.S)
INCLUDE = re.compile(r"^#include.*$", re.M)
PRELUDE = "#include <iostream>\n#include <sso/sso.hpp>\n#include <vector>\n"
PARAMETERS = (
    "xt::xtensor<float, 2>& W, xt::xtensor<float, 2>& G, sso::optimizer<float>& opt, "
    "sso::optimizer<float>::state_type& state"
)


def translate(page, number):
    text = page.read_text(encoding="utf-8")
    includes, declarations, statements = [], [], []
    for block in BLOCK.finditer(text):
        comments, code = block.groups()
        includes += INCLUDE.findall(code)
        line = text.count("\n", 0, block.start(2)) + 1
        given = "".join(re.findall(r"<!-- given:(.*?)-->", comments, re.S))
        code = f'\n#line {line} "{page}"\n{INCLUDE.sub("", code)}'
        if "<!-- namespace scope -->" in comments:
            declarations.append(given + code)
        else:
            statements.append("{" + given + "{" + code)
    body = "".join(statements) + "}}" * len(statements)
    function = f"void blocks({PARAMETERS}) {{\n{body}}}\n"
    return includes, f"namespace page_{number} {{\n{''.join(declarations)}{function}}}\n"


def source(pages):
    parts = [translate(Path(page), number) for number, page in enumerate(pages)]
    includes = dict.fromkeys(line for lines, _ in parts for line in lines)
    return PRELUDE + "\n".join([*includes, *(code for _, code in parts)])


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(source(sys.argv[2:]), encoding="utf-8")
