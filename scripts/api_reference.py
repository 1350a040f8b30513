#!/usr/bin/env python3
"""Writes the generated half of docs/api.md from the headers' comments, grouped as src/capi groups the functions."""

import argparse
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs/api.md"
MARKER = "<!-- scripts/headers writes the rest of this page from the comments in src/capi. -->\n"

# The page's sections in order, by their files in src/capi/exports.
SECTIONS = {
    "environment": "The environment",
    "mpi": "Programs that use MPI themselves",
    "qureg": "Registers",
    "initialisations": "Setting the state",
    "gates/fixed": "Fixed gates and the Fourier transform",
    "gates/paulis": "Pauli gates",
    "gates/rotations": "Rotations and phases",
    "gates/matrices": "Gates from matrices",
    "measurement": "Measurement and sampling",
    "calculations": "Calculations",
    "decoherence": "Noise",
    "trotter": "Time evolution",
    "multiplication": "Multiplying from one side",
    "matrices": "Matrices",
    "diagonals": "Filling diagonals",
    "channels": "Kraus maps and superoperators",
    "paulis": "Pauli strings and sums",
    "gradients": "Gradients",
    "sparse": "Sparse matrices",
    "programs": "Programs",
    "checkpoint": "Checkpoints",
    "reports": "Reports",
    "debug": "Seeds and validation",
    "errors": "Errors",
}

COMMENT = r"(?:/\*\*((?:(?!\*/).)*)\*/\s*)?"
FUNCTION = re.compile(
    COMMENT + r"^(?:static inline )?(\w[\w *]*?\b(\w+)\([^;{]*\))(?:;| \{)$", re.DOTALL | re.MULTILINE
)
STRUCT = re.compile(COMMENT + r"^typedef struct \{(.*?)^\} (\w+);", re.DOTALL | re.MULTILINE)
FIELD = re.compile(COMMENT + r"([^;/]+);", re.DOTALL)


def header(name: str) -> str:
    return (ROOT / "include/quest/include" / name).read_text()


def prose(comment: str) -> str:
    """One line of Markdown, with Rust's names for arguments and fields turned into C's."""
    text = " ".join(re.sub(r"(?m)^\s*(\*|//!)", "", comment).split())
    text = re.sub(r"\[(`[^`]+`)\]", r"\1", text)

    def camel(code: re.Match[str]) -> str:
        return re.sub(r"(?<=[a-z]{2})_([a-z])", lambda letter: letter[1].upper(), code[0])

    return re.sub(r"`[^`]+`", camel, text)


def declaration(code: str) -> str:
    return re.sub(r" (\*+)(?=\w)", r"\1 ", " ".join(code.split()))


def contents() -> list[str]:
    titles = [*SECTIONS.values(), "Structs"]
    anchors = [re.sub(r"[^\w ]", "", title.lower()).replace(" ", "-") for title in titles]
    return ["## Contents\n", *(f"- [{title}](#{anchor})" for title, anchor in zip(titles, anchors, strict=True)), ""]


def structs() -> list[str]:
    lines = ["## Structs\n", "[Fields](#fields) says what each field means.\n"]
    for comment, body, name in STRUCT.findall(header("declarations.h")):
        lines += [f"### {name}\n", f"{prose(comment)}\n", "```h"]
        for meaning, field in FIELD.findall(re.sub(r"(?m)^\s+", "", body)):
            lines.append(f"{declaration(field)};" + (f"  // {prose(meaning)}" if meaning else ""))
        lines.append("```\n")
    return lines


def functions() -> list[str]:
    declared = FUNCTION.findall(header("declarations.h") + header("inlines.h"))
    entries = {name: (comment, signature) for comment, signature, name in declared if not name.startswith("_")}
    if bare := [name for name, (comment, _) in entries.items() if not comment]:
        sys.exit(f"These functions have no doc comment: {', '.join(bare)}")

    lines = []
    for module, title in SECTIONS.items():
        source = (ROOT / f"src/capi/exports/{module}.rs").read_text()
        lines += [f"## {title}\n", prose(re.split(r"(?m)^(?!//! )", source, maxsplit=1)[0]) + "\n"]
        for name in re.findall(r'extern "C[\w-]*" fn (?:_wrap_)?(\w+)', source):
            if name in entries:
                comment, signature = entries.pop(name)
                lines.append(f"- `{declaration(signature)}`\\\n  {prose(comment)}")
        lines.append("")
    if entries:
        sys.exit(f"These functions are in no section: {', '.join(entries)}")
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if the page is stale")
    options = parser.parse_args()

    page = PAGE.read_text()
    fresh = page[: page.index(MARKER)] + MARKER + "\n" + "\n".join(contents() + functions() + structs())
    if not options.check:
        PAGE.write_text(fresh)
    elif fresh != page:
        sys.exit("docs/api.md is stale: run scripts/headers")


if __name__ == "__main__":
    main()
