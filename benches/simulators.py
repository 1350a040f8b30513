"""Builds the drivers that the simulators need, runs them, and reads what they print."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

HERE = Path(__file__).resolve().parent
SMALLEST_GPU_REGISTER = 12
_scratch = tempfile.TemporaryDirectory()
SCRATCH = Path(_scratch.name)


@dataclass
class Result:
    name: str
    qubits: int
    seconds: float
    checksums: list[float]


def run(*command: object, **environment: str) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, env=os.environ | environment, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        sys.exit(f"{done.stdout}{' '.join(words)} failed with status {done.returncode}")
    return done.stdout


def compile_driver(name: str, *flags: object) -> Path:
    program = Path(tempfile.mkdtemp(dir=SCRATCH)) / name
    run(os.environ.get("CXX", "c++"), "-std=c++17", "-O2", HERE / f"{name}.cpp", "-o", program, *flags)
    return program


@cache
def driver(path: Path, name: str, library: str = "libQuEST") -> Path:
    if (path / name).is_file():
        return (path / name).resolve()
    found = sorted(path.resolve().glob(f"lib*/{library}.so*"))
    if not found:
        sys.exit(f"{path} holds neither the program {name} nor lib/{library}.so")
    cuda = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    includes = [f"-I{folder}" for folder in (path / "include", path, cuda / "include")]
    return compile_driver(name, *includes, found[0], f"-Wl,-rpath,{found[0].parent}")


def install_this_library() -> Path:
    build = HERE.parent / "target" / "bench"
    run("cmake", "-S", HERE.parent, "-B", build, "-DCMAKE_BUILD_TYPE=Release")
    run("cmake", "--build", build)
    run("cmake", "--install", build, "--prefix", SCRATCH / "bequest")
    return SCRATCH / "bequest"


def results(name: str, device: str, output: str) -> Iterator[Result]:
    for line in output.splitlines():
        print(f"{name}: {line}", file=sys.stderr, flush=True)
        what, qubits, seconds, *checksums, used = line.split()
        if used != device and int(qubits) >= SMALLEST_GPU_REGISTER:
            sys.exit(f"{name} ran {what} on the {used}, not the {device}")
        yield Result(what, int(qubits), float(seconds), [float(checksum) for checksum in checksums])


@dataclass
class Library:
    """An implementation of QuEST's API."""

    name: str
    device: str
    path: Path
    is_fused: bool = False

    def run(self, program: str, *arguments: object) -> Iterator[Result]:
        settings = {"QUEST_GPU": "on"} if self.device == "gpu" else {"QUEST_GPU": "off", "CUDA_VISIBLE_DEVICES": ""}
        output = run(driver(self.path, program), *arguments, QUEST_FUSION="on" if self.is_fused else "auto", **settings)
        return results(self.name, self.device, output)

    def run_lists(self, repeats: int, files: list[Path]) -> Iterator[Result]:
        return self.run("circuits", repeats, *files)


@dataclass
class Peer:
    """A simulator that runs only gate lists."""

    name: str
    device: str
    command: list[object]

    def run_lists(self, _repeats: int, files: list[Path]) -> Iterator[Result]:
        return results(self.name, self.device, run(*self.command, *files))
