#!/usr/bin/env python3
"""Compiles and runs the code blocks of Markdown pages: run_code_blocks.py PAGE...

c, cpp, rust, python   a whole program, which must exit with 0; a text block right after it is what it must print
cmake                  a whole CMakeLists.txt, built against the installed package
sh                     commands; lines that start the tests themselves are left out

All run in one copy of the checkout, where the latest program of each language is main.c, main.cpp and so on. Each page
starts with no build folder. A block after the line `<!-- not run: REASON -->` is counted as skipped.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from functools import cached_property
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(
    r"^(?:<!-- not run: ([^\n]+) -->\n+)?```(\w*)\n(.*?)^```\n(?:\s*^```text\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL
)
LINKED = "-Wall -Wextra -Werror -I../prefix/include -L../library -lQuEST -lm; LD_LIBRARY_PATH=../library ./a.out"
# For each language of whole programs, the file's name and how to run it.
PROGRAMS = {
    "c": ("main.c", f"cc -std=c11 main.c {LINKED}"),
    "cpp": ("main.cpp", f"c++ -std=c++17 main.cpp {LINKED}"),
    "rust": (
        "main.rs",
        "rustc --edition 2024 main.rs -L target/release/deps --extern bequest=target/release/libbequest.rlib; ./main",
    ),
    "python": ("main.py", f"'{sys.executable}' main.py"),
}


class Reader:
    """Follows pages as a new user would, in a copy of the checkout and a home folder of its own."""

    def __init__(self, scratch: Path) -> None:
        self.checkout = scratch / "checkout"
        # Keeping the files' times and sharing target/ spares cargo from compiling the library again.
        shutil.copytree(ROOT, self.checkout, ignore=shutil.ignore_patterns("target", "build", "pack", ".git"))
        (self.checkout / "target").symlink_to(ROOT / "target")
        toolchain = scratch / "toolchain.cmake"
        toolchain.write_text(f'set(QUEST_CARGO_TARGET_DIR "{ROOT}/target")\n')
        self.environment = os.environ | {
            "HOME": str(scratch),
            "CARGO_HOME": os.environ.get("CARGO_HOME", str(Path.home() / ".cargo")),
            "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
            "CMAKE_TOOLCHAIN_FILE": str(toolchain),
        }

    @cached_property
    def installation(self) -> Path:
        self.shell("cmake -B ../library -Werror=author")
        self.shell("cmake --build ../library; cmake --install ../library --prefix ../prefix")
        return self.checkout.parent / "prefix"

    def shell(self, commands: str) -> str:
        return subprocess.check_output(["bash", "-ec", commands], cwd=self.checkout, env=self.environment, text=True)

    def run(self, language: str, code: str) -> str:
        if language == "sh":
            # Under -e, bash goes on after a failure on the left of &&.
            return self.shell(re.sub(r"(?m)^(scripts|python)/test\b.*", "", code).replace(" && ", "; "))
        prefix = None if language == "python" else self.installation
        if language == "cmake":
            project = Path(tempfile.mkdtemp(dir=self.checkout))
            (project / "CMakeLists.txt").write_text(code)
            return self.shell(f"cp main.* {project}; cd {project}; cmake . -DCMAKE_PREFIX_PATH={prefix}; make")
        name, commands = PROGRAMS[language]
        (self.checkout / name).write_text(code)
        return self.shell(commands)

    def check(self, block: re.Match[str]) -> tuple[str, str]:
        """Whether the block passed, failed or was skipped, and why."""
        excuse, language, code, expected = block.groups()
        if excuse:
            is_broken = language == "sh" and subprocess.run(["bash", "-nc", code], check=False).returncode != 0
            return ("failed", "it is not valid shell") if is_broken else ("skipped", excuse)
        try:
            printed = self.run(language, code)
        except subprocess.CalledProcessError as error:
            return "failed", f"it ended with status {error.returncode}, after\n{error.output}"
        if language in PROGRAMS and expected is not None and printed.rstrip() != expected.rstrip():
            return "failed", f"it printed\n{printed}"
        return "passed", language


def main() -> None:
    tally = Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        reader = Reader(Path(scratch))
        for page in sys.argv[1:]:
            shutil.rmtree(reader.checkout / "build", ignore_errors=True)
            text = Path(page).read_text()
            for block in BLOCK.finditer(text):
                if block[2] in (*PROGRAMS, "cmake", "sh"):
                    verdict, reason = reader.check(block)
                    tally[verdict] += 1
                    line = text.count("\n", 0, block.start()) + 1
                    print(f"{page}:{line}: {verdict}: {reason}", flush=True)
    print(f"blocks: {tally['passed']} passed, {tally['failed']} failed, {tally['skipped']} skipped")
    sys.exit(tally["failed"] > 0 or tally["passed"] == 0)


if __name__ == "__main__":
    main()
