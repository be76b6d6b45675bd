"""Turns what robots with bodies sense and hear into rows, with room for only the nearest few messages."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hubbub.agents import Heard
from hubbub.base.bad_input import BadInput
from hubbub.broker.arrays.rows import Array
from hubbub.noise.radio.settings import RadioSettings
from hubbub.rl.actions import Actions, Scale
from hubbub.rl.codec import DUE, SENSED, Vector, check_size, heard_names
from hubbub.rl.spaces import Spaces

_STRENGTHS_DB = 60  # above the sensitivity, that an observation tells apart
_MEASURED = {"distance": ["distance_m"], "bearing": ["ahead", "left"], "rssi": ["rssi_dbm"]}


class RowCodec:
    """An observation is: due, sensed, the senses, and for each message: heard, the body, its measures."""

    def __init__(self, spaces: Spaces, robots: int, radio: RadioSettings) -> None:
        self.actions, self._nearest = Actions(spaces.does, spaces.says), spaces.nearest or 0
        self.body_width = len(spaces.says) if self.actions.say_scale else 0
        self.names, spans = ["due", "sensed"], [(-1.0, 1.0)] * 2
        self._senses: dict[str, slice] = {}
        for name, given in spaces.senses.items():
            is_row = type(given) is list
            self.names += [f"{name}[{place}]" for place in range(len(given))] if is_row else [name]
            spans += given if is_row else [given]
            self._senses[name] = slice(len(spans) - (len(given) if is_row else 1), len(spans))
        self._first_message = len(spans)
        self._measures = [measure for measure in _MEASURED if measure in radio.measures]
        measured = [name for measure in self._measures for name in _MEASURED[measure]]
        self._slot = 1 + len(spaces.says) + len(measured)
        check_size(robots * (len(spans) + self._nearest * self._slot))
        for slot in (f"heard {place}" for place in range(self._nearest)):
            self.names += [*heard_names(slot, self.actions), *(f"{slot} {name}" for name in measured)]
        # Over whole rows, which is several times as quick as over a part of each.
        whole = Scale(spans + [(-1, 1)] * (len(self.names) - len(spans)))
        self._middle, self._gain = whole.middle.astype(np.float32), (1 / whole.half).astype(np.float32)
        self._distance = Scale([(0, float(np.max(radio.range_m)) or 1)])
        self._strength = Scale([(radio.sensitivity_dbm, radio.sensitivity_dbm + _STRENGTHS_DB)])

    def observations(self, rows: int, senses: Any, heard: Heard) -> Vector:
        """Of robots whose turn it is."""
        table = np.zeros((rows, len(self.names)), np.float32)
        if senses is None:
            table[:, SENSED + 1 : self._first_message] = np.nan
        else:
            self._sense(table, senses)
        table -= self._middle
        table *= self._gain
        table.clip(-1, 1, out=table)
        table[:, DUE] = table[:, SENSED] = 1
        if np.isnan(table.min()):
            table[:, SENSED] = ~np.isnan(table[:, SENSED + 1 : self._first_message]).all(1)
            np.nan_to_num(table, copy=False)
        if len(heard) and self._nearest:
            self._hear(table, heard)
        return table

    def _sense(self, table: Vector, senses: Any) -> None:
        if not isinstance(senses, Mapping) or senses.keys() != self._senses.keys():
            raise BadInput(
                f"robots sense {list(senses)!r:.200}, but the world's spaces declare {list(self._senses)}. "
                "See docs/pettingzoo.md."
            )
        for name, columns in self._senses.items():
            values, width = np.asarray(senses[name]), columns.stop - columns.start
            if values.size != len(table) * width:
                raise BadInput(f"the sense {name} has the shape {values.shape}, not {(len(table), width)}.")
            table[:, columns] = values.reshape(len(table), width)

    def _hear(self, table: Vector, heard: Heard) -> None:
        messages, row = self._encoded(heard), heard.row
        slots = table[:, self._first_message :].reshape(len(table), self._nearest, self._slot)
        if np.bincount(row).max() == 1:
            slots[row, 0] = messages
            return
        order = np.lexsort((-np.arange(len(row)), self._remoteness(heard), row))
        row = row[order]
        rank = np.arange(len(row)) - row.searchsorted(row)
        is_kept = rank < self._nearest
        slots[row[is_kept], rank[is_kept]] = messages[order[is_kept]]

    def _remoteness(self, heard: Heard) -> Array:
        """By what the radio measures. A robot knows no more, so without that the latest come first."""
        if heard.distance_m is not None:
            return np.asarray(heard.distance_m)
        return np.zeros(len(heard)) if heard.rssi_dbm is None else -heard.rssi_dbm

    def _encoded(self, heard: Heard) -> Vector:
        scale, unknown = self.actions.say_scale, np.full(len(heard), np.nan)
        body = scale.inward(heard.body) if scale else heard.body[:, None] == np.asarray(self.actions.says)
        columns = [np.ones(len(heard)), *body.T]
        if "distance" in self._measures:
            columns.append(unknown if heard.distance_m is None else self._distance.inward(heard.distance_m))
        if "bearing" in self._measures:
            bearing_rad = unknown if heard.bearing_rad is None else heard.bearing_rad
            columns += np.cos(bearing_rad), np.sin(bearing_rad)
        if "rssi" in self._measures:
            columns.append(unknown if heard.rssi_dbm is None else self._strength.inward(heard.rssi_dbm))
        messages = np.array(columns, np.float32).T
        messages[np.isnan(messages)] = 0
        return messages
