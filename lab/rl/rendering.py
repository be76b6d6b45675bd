"""An episode's latest moment as a picture. It is drawn from its trace, as a replay's GIF is."""

from pathlib import Path
from typing import Any

import numpy as np
lazy from matplotlib import pyplot

from hubbub.broker.engine import Engine
from hubbub.broker.record.trace import TRACE_FILE
from hubbub.live.feed import Feed, Held
from hubbub.reports.replay.animation import Camera, opened


class Renderer:
    def __init__(self, engine: Engine, folder: Path) -> None:
        self._engine, self._trace, self._feed = engine, folder / TRACE_FILE, Feed(folder)
        self._data: dict[str, Any] = {"stage": -1}
        self._size: tuple[int, int] | None = None  # a video needs it to stay, though the view may widen

    def picture(self) -> Any:
        engine, swarm = self._engine, self._engine.swarm
        engine.trace.flush()
        fates, held = engine.radio.summary(swarm.now_ns)["fates"], Held(stage=self._data["stage"])
        data = self._data = self._data | self._feed.news(self._trace.stat().st_size, swarm.now_s, fates, held)
        latest, *earlier = data["clips"]
        # A message may be exactly one beat old, which rounding must not put out of view.
        image = Camera(data, linger_s=1.01 * data["beat"]).picture(opened(latest, earlier[:1]), swarm.now_s)
        self._size = self._size or image.size
        return np.array(image.resize(self._size))

    def show(self) -> None:
        """In a window of matplotlib's."""
        figure = pyplot.figure("hubbub", clear=True)
        figure.figimage(self.picture(), resize=True)
        pyplot.pause(0.001)
