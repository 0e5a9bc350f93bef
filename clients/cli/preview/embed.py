"""Joins the page with its styles and modules, and writes it as C: embed.py INDEX.html OUTPUT.c

This keeps Node out of the build. The modules end up in one scope, so their top-level names must
differ, and they import by name and by relative path alone.
"""

import re
import sys
from pathlib import Path

IMPORT = re.compile(r'^import \{[^}]*\} from "(\.[\w./]+)";\n', re.MULTILINE)
STYLESHEET = re.compile(r'<link rel="stylesheet" href="([\w./]+)" />')
SCRIPT = re.compile(r'<script type="module" src="([\w.]+)"></script>')
DATA_START = '<script id="bake" type="application/json">'


def join_modules(path: Path, seen: set[Path]) -> str:
    if path in seen:
        return ""
    seen.add(path)
    source = path.read_text(encoding="utf-8")
    paths = ((path.parent / name).resolve() for name in IMPORT.findall(source))
    imported = "".join(join_modules(other, seen) for other in paths)
    return imported + re.sub(r"^export ", "", IMPORT.sub("", source), flags=re.MULTILINE)


def join_page(index: Path) -> str:
    def style(link: re.Match[str]) -> str:
        return f"<style>\n{(index.parent / link[1]).read_text(encoding='utf-8')}</style>"

    def script(tag: re.Match[str]) -> str:
        return f'<script type="module">\n{join_modules(index.with_name(tag[1]), set())}</script>'

    return SCRIPT.sub(script, STYLESHEET.sub(style, index.read_text(encoding="utf-8")))


def c_array(name: str, text: str) -> str:
    lines = (",".join(map(str, line)) for line in text.encode().splitlines(keepends=True))
    return f"const unsigned char {name}[] = {{\n" + ",\n".join(lines) + ",0};\n"


def main() -> None:
    head, tail = join_page(Path(sys.argv[1])).split(DATA_START)
    source = c_array("preview_page_head", head + DATA_START) + c_array("preview_page_tail", tail)
    Path(sys.argv[2]).write_text(source, encoding="utf-8")


if __name__ == "__main__":
    main()
