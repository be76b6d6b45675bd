"""A study that is ready to run: its code captured once, and known by the hashes of that capture."""

import pickle
import secrets
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from hubbub.broker.code.capture import capture, class_hashes, file_hashes, hash_of
from hubbub.broker.code.folders import shortened
from hubbub.broker.code.inputs import ABSENT, ARGUMENTS, OPTION, VARIABLE, hash_now
from hubbub.broker.code.libraries import hubbub_hash, library_hashes
from hubbub.broker.code.mentions import mentioned_files
from hubbub.settings.plan import Plan
from hubbub.studies.define.design import Design
from hubbub.studies.execute.worker import Task

_ABSENT = object()


class Prepared:
    def __init__(self, name: str, design: Design, plans: list[Plan], inputs: dict[str, str]) -> None:
        """`inputs` were read in checking the plans."""
        self.name, self.plans = name, plans  # a name for its folder, and each cell's plan
        self.tasks: list[Task] = []
        self._design, self._inputs = design, inputs
        self._code = {"hubbub": hubbub_hash()}
        self._options = {ARGUMENTS: {hash_of(plans[0].modules.arguments[1:])}}
        captures: dict[tuple[Any, ...], tuple[str, bytes, list[str]]] = {(): ("", b"", [])}
        libraries, hashes = set[str](), dict[Any, str]()
        uses = defaultdict[str, list[tuple[str, str]]](list)  # of each class's name: the cell, and the hash
        for cell, plan in zip(design.cells, plans):
            met, packed = plan.packed()
            if (classes := tuple(dict.fromkeys(met))) not in captures:
                captured = capture(classes, plan.modules)
                captures[classes] = secrets.token_hex(8), pickle.dumps(captured), mentioned_files(captured)
                self._code |= file_hashes(captured)
                hashes |= class_hashes(captured, classes, plan.modules)
                libraries |= captured.libraries
                for option, values in captured.options.items():
                    self._options.setdefault(OPTION + option, set()).update(values)
            self.tasks.append(Task(*captures[classes], packed))
            for kind in met:
                if kind in hashes:
                    uses[kind.__qualname__].append((design.label(cell), hashes[kind]))
        for class_name, each in uses.items():
            # Classes that one function makes have one name, so where each is used counts too.
            distinct = {digest for _, digest in each}
            self._code[class_name] = distinct.pop() if len(distinct) == 1 else hash_of(each)
        with plans[0].modules.in_use():
            self._code |= library_hashes(libraries)
        self.design = self.design_from(plans[0].folder)

    def design_from(self, folder: Path) -> Design:
        """With its files named from this working folder."""
        design, plans = self._design, self.plans
        if folder != plans[0].folder:
            plans = [plan.named_from(folder) for plan in plans]
            cells = [replace(c, settings=values_of(p, c.settings)) for c, p in zip(design.cells, plans)]
            baselines = [
                {key: now.coordinates[key] for key in design.baseline}
                for was, now in zip(design.cells, cells)
                if all(was.coordinates.get(key) == value for key, value in design.baseline.items())
            ]
            design = replace(
                design,
                title=plans[0].scenario if design.title == design.scenario else design.title,
                scenario=plans[0].scenario,
                settings=values_of(plans[0], design.settings),
                baseline=baselines[0] if baselines else design.baseline,
                cells=cells,
            )
        code = {_stored_name(name, folder): digest for name, digest in self._code.items()}
        return replace(design, code=code, inputs=self.stored_inputs(self._inputs, folder))

    def stored_inputs(self, inputs: dict[str, str], folder: Path) -> dict[str, str]:
        """What a run has read, as a design that names its files from this folder has it."""
        return {
            _stored_name(name, folder): self.hash_now(name) if name.startswith(OPTION) else digest
            for name, digest in inputs.items()
        }

    def hash_now(self, name: str) -> str:
        if name.startswith(OPTION):
            return " ".join(sorted(self._options.get(name, [ABSENT])))
        return hash_now(name)


def whole_name(stored: str, folder: Path) -> str:
    """The inverse of `_stored_name`, for an input."""
    return stored if stored.startswith(("/", "./", VARIABLE, OPTION)) else f"{folder}/{stored}"


def values_of(plan: Plan, keys: Iterable[str]) -> dict[str, Any]:
    """These settings as the plan has them: plain data, with defaults filled in."""
    found = {}
    for key in keys:
        value: Any = plan.values
        for part in key.split("."):
            value = value.get(part, _ABSENT) if isinstance(value, dict) else _ABSENT
        if value is not _ABSENT:
            found[key] = value
    return found


def _stored_name(name: str, folder: Path) -> str:
    """So that a study still resumes after its project has moved."""
    if name.startswith("/") and Path(name) != folder:
        name = shortened(Path(name), folder) + ("/" if name.endswith("/") else "")
    return name.encode(errors="replace").decode()
