"""What worlds plotted and robots logged, as each cell's mean over time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hubbub.reports.charts.cells import batches, gaps
from hubbub.reports.charts.plotting import (
    DASHES,
    Chart,
    add_legend,
    add_notes,
    left_out,
    name_axes,
    numbered,
    panels,
    scale,
    with_unit,
)
from hubbub.reports.palette import SERIES
from hubbub.studies.results.study import Study

_UNEVEN = 10  # the longest cell over the shortest, from which time is drawn on a logarithmic axis


def curve_charts(study: Study, name: str) -> Iterator[Chart]:
    bands = study.curve(name).bands
    for number, batch in enumerate(drawn := batches(study, list(bands)), 1):
        figure, (axes,) = panels([batch.title])
        lines, labels, solid_until_s = [], [], []
        own = [bands[cell] for cell in batch.cells]
        for index, (band, label) in enumerate(zip(own, batch.labels)):
            style: dict[str, Any] = {"color": SERIES[index], "linestyle": DASHES[index % len(DASHES)]}
            if len(band.times_s) == 1:
                style["marker"] = "o"
            axes.fill_between(band.times_s, band.low, band.high, color=SERIES[index], alpha=0.13, lw=0)
            axes.plot(band.times_s, band.mean, alpha=0.35, **style)
            are_most_going = 2 * band.going >= band.runs
            lines += axes.plot(band.times_s, np.where(are_most_going, band.mean, np.nan), **style)
            solid_until_s.append(band.times_s[are_most_going].max())
            labels.append(label + (" (one run)" if band.runs[-1] == 1 else ""))
        firsts_s, lasts_s = ([band.times_s.item(end) for band in own] for end in (0, -1))
        is_uneven = max(lasts_s) > _UNEVEN * min(solid_until_s)
        scale(axes.xaxis, [*firsts_s, *lasts_s] if is_uneven else [0, *lasts_s])
        scale(axes.yaxis, [0, *(float(band.mean.max()) for band in own)])
        name_axes([axes], "simulated time (s)", with_unit(name))
        add_legend(figure, lines, labels)
        notes = ["Means, with 95% bands."]
        if any((band.going < band.runs).any() for band in own):
            notes.append("A run whose curve has ended keeps its last value; a line is pale where most have.")
        if any(band.runs[0] < band.runs[-1] for band in own):
            notes.append("A run counts from its first point.")
        add_notes(figure, [*notes, *gaps(study, bands), left_out(len(own), len(bands))])
        yield Chart(numbered(f"{name}-curve", number, len(drawn)), f"{name}, over simulated time.", figure)
