"""Makes of a world's findings what a summary can hold, and give back equal."""

from typing import Any

import msgspec

from hubbub.base.exact_json import Unstorable, tagged
from hubbub.base.payload import plain_value
from hubbub.broker.record.picture import Table
from hubbub.broker.world import Findings
from hubbub.runs.result import Result


def as_plain_data(findings: Findings) -> Findings:
    """Worlds may report numpy's numbers. Raises TypeError for findings of the wrong form."""
    metrics = {}
    for name, value in findings.metrics.items():
        metrics[name] = value = _plain(value)
        if not isinstance(name, str):
            raise TypeError(f"a metric is named {name!r:.60}, but a name must be text")
        if not isinstance(value, int | float | None):
            raise TypeError(f"the metric {name} is {value!r:.60}, but must be a number, a boolean or None")
        if isinstance(value, int) and value.bit_length() > 1000:  # Python would refuse to print it
            raise TypeError(f"the metric {name} has over 300 digits, but must fit a float")
    remarks = [findings.remarks] if isinstance(findings.remarks, str) else list(map(str, findings.remarks))
    tables = []
    for table in findings.tables:
        if not isinstance(table, Table):
            raise TypeError(f"tables holds {table!r:.60}, but must be a list of hubbub.Table")
        rows = [list(map(_plain, row)) for row in table.rows]
        tables.append(Table(str(table.title), list(map(str, table.columns)), rows))
    return Findings(metrics, bool(findings.timed_out), tables, remarks, findings.learned)


def _plain(value: Any) -> Any:
    if type(value) in (int, float, str, bool, bytes, tuple, list, dict):
        return value
    try:
        return msgspec.to_builtins(value, enc_hook=plain_value)
    except TypeError:
        return value  # refused later, by name


def leave_out_unstorable(result: Result) -> None:
    """A part that cannot be stored fails the run, with or without a folder, and the others are kept."""
    for part, empty in ("metrics", {}), ("tables", []), ("remarks", []):
        value = getattr(result, part)
        if part == "tables":
            value = list(map(msgspec.structs.astuple, value))
        try:
            tagged(value)
        except Unstorable as why:
            setattr(result, part, empty)
            result.fail(f"the findings' {part} cannot be stored: {why}.")
    if result.error:
        result.error = result.error.encode(errors="backslashreplace").decode()
