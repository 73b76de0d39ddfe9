"""Writes each benchmark's table into docs/benchmarks.md, between the comments that name it."""

import re
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"


def publish(name, header, rows):
    lines = [header, ["---"] * len(header), *rows]
    table = "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
    print(table, end="\n\n", flush=True)
    page = DOCS / "benchmarks.md"
    text, found = re.subn(
        rf"(<!-- {name} -->\n).*?(<!-- end -->)", lambda m: f"{m[1]}{table}\n{m[2]}", page.read_text(), flags=re.S
    )
    assert found == 1, f"{page} needs one place marked <!-- {name} -->"
    page.write_text(text)


def save(figure, name):
    (DOCS / "images").mkdir(exist_ok=True)
    figure.savefig(DOCS / "images" / f"{name}.png", dpi=80, bbox_inches="tight")
