"""The `roam` workload on ARGoS 3, with its controller in C++. Needs g++."""

import math
import os
import re
import subprocess
from pathlib import Path
from string import Template

FILES = Path(__file__).parent / "argos"


class Argos:
    """`build` is the folder in which cmake built ARGoS. Our own files go in `scratch`."""

    def __init__(self, build: Path, scratch: Path) -> None:
        self.program, self.library = build / "core" / "argos3", scratch / "libroam.so"
        libraries = sorted(build.rglob("libargos3*.so"))
        self.folders = os.pathsep.join({str(library.parent): 0 for library in libraries})
        source = re.findall(r"CMAKE_HOME_DIRECTORY:INTERNAL=(.*)", (build / "CMakeCache.txt").read_text())[0]
        flags = "-std=c++17", "-O3", "-march=native", "-fPIC", "-shared", f"-I{source}", f"-I{build}"
        subprocess.run(["g++", *flags, FILES / "roam.cpp", *libraries, "-o", self.library], check=True)

    def roam(self, robots: int, steps: int, threads: int) -> tuple[float, float]:
        """Turns a second, and messages heard a turn. `steps` is a multiple of 10."""
        side = math.sqrt(math.pi * robots / 6)
        sizes = {
            "side": side,
            "middle": side / 2,
            "far": side + 0.05,
            "outer": side + 1,
            "cells": round(side),
        }
        experiment = self.library.with_name("roam.argos")
        experiment.write_text(
            Template((FILES / "roam.argos").read_text()).substitute(
                sizes, robots=robots, seconds=steps // 10, threads=threads, library=self.library
            )
        )
        paths = dict.fromkeys(["ARGOS_PLUGIN_PATH", "LD_LIBRARY_PATH"], self.folders)
        said = subprocess.check_output([self.program, "-c", experiment], env=os.environ | paths, text=True)
        seconds, heard = map(float, re.findall(r"roamed (\S+) (\d+)", said)[0])
        return robots * steps / seconds, heard / (robots * steps)
