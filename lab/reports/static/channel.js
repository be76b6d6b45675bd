// The channel's timeline, with a lane for each robot, and the traffic behind the scrubber.

const MOST_LANES = 16;
const GUTTER = 52;
const AXIS = 18;
const lanes = Math.min(run.robots, MOST_LANES);
const laneHeight = clamp(Math.floor(160 / lanes), 11, 20);
const eventsHeight = run.events.length || isLive ? 18 : 0;
byId("channel").style.height = `${eventsHeight + lanes * laneHeight + AXIS}px`;

/** How many of a frame's receptions met each fate. */
function countFates(frame, counts = new Map()) {
  const fates = receptions(frame).map(([, fate]) => fate);
  for (const fate of fates.length ? fates : [frame.rest]) counts.set(fate, (counts.get(fate) ?? 0) + 1);
  return counts;
}

/** A bar from the bottom up, with a part for each fate. */
function stack(pen, counts, x, bottom, width, heightOfOne) {
  const order = ([one], [other]) => isHeard(other) - isHeard(one) || one.localeCompare(other);
  for (const [fate, count] of [...counts].sort(order)) {
    bottom -= count * heightOfOne;
    box(pen, fateColour(fate), x, bottom, width, count * heightOfOne);
  }
}

const total = (counts) => [...counts.values()].reduce((sum, count) => sum + count, 0);

/** Draws `span` seconds around the time, and gives a function from a point to its time and robot. */
function drawChannel({ time, robot: chosen, span }) {
  const { pen, width, height } = blank(byId("channel"));
  const stretch = stretchAt(time);
  const latest = Math.max(stretch.until, time);
  const from = Math.max(stretch.from - span / 100, Math.min(time - span / 2, latest - 0.99 * span));
  const until = from + span;
  const x = (when) => GUTTER + ((clamp(when, from, until) - from) / span) * (width - GUTTER);
  const firstRobot = Math.min(chosen - (chosen % lanes), run.robots - lanes);
  const hasLane = (robot) => firstRobot <= robot && robot < firstRobot + lanes;
  const y = (robot) => eventsHeight + (robot - firstRobot) * laneHeight;
  const bottom = height - AXIS;

  for (let robot = firstRobot; hasLane(robot); robot++) {
    box(pen, robot === chosen ? "#e1eef7" : "#f4f5f8", GUTTER, y(robot), width, laneHeight - 1);
    const looks = robot === chosen ? { colour: INK, weight: 700 } : {};
    const name = robot < 100 ? `robot ${robot}` : robot;
    const middle = y(robot) + laneHeight / 2;
    write(pen, name, GUTTER - 6, middle, { align: "right", size: 10, ...looks });
    for (const [start, end] of downtimes(stretch, robot)) {
      if (start >= until || end <= from) continue;
      box(pen, "#c9cfd8", x(start), y(robot), x(end) - x(start), laneHeight - 1);
      write(pen, "crashed", x(start) + 5, middle, { align: "left", size: 10, colour: INK });
    }
  }
  let labelsEnd = 0;
  for (const event of run.events.filter((each) => each.from < until && each.until >= from)) {
    const [start, length] = [x(event.from), Math.max(2, x(event.until) - x(event.from))];
    const colour = /^(jam|cut|partition)/.test(event.label) ? run.tints.purple : GREY;
    box(pen, `${colour}55`, start, 0, length, eventsHeight - 2);
    if (colour !== GREY) box(pen, `${colour}18`, start, eventsHeight, length, bottom - eventsHeight);
    labelsEnd = Math.max(start, labelsEnd) + 5;
    write(pen, event.label, labelsEnd, 8.5, { align: "left", colour: INK });
    labelsEnd += pen.measureText(event.label).width + 5;
  }
  for (const tick of ticks(Math.max(0, from), until, width / 110)) {
    box(pen, GREY, x(tick), bottom, 1, 4);
    write(pen, seconds(tick), Math.min(x(tick), width - 24), bottom + 12, { size: 10 });
  }

  const [first, last] = [from, until].map((when) => countUpTo(stretch.turns, when, (turn) => turn.time));
  for (const turn of stretch.turns.slice(first, last)) {
    if (hasLane(turn.robot)) box(pen, GREY, x(turn.time) - 0.5, y(turn.robot) + laneHeight - 5, 1, 4);
  }
  for (const frame of framesDuring(stretch, from, until).filter(({ sender }) => hasLane(sender))) {
    const top = y(frame.sender);
    box(pen, GREY, x(frame.said), top + laneHeight / 2 - 1, x(frame.start) - x(frame.said), 1);
    if (frame.start > until || frame.end < from) continue;
    if (!frame.isSent) {
      write(pen, "×", x(frame.start), top + laneHeight / 2, { colour: fateColour(frame.rest), size: 13 });
      continue;
    }
    const [counts, length] = [countFates(frame), Math.max(3, x(frame.end) - x(frame.start) - 0.5)];
    stack(pen, counts, x(frame.start), top + laneHeight - 2, length, (laneHeight - 3) / total(counts));
  }
  box(pen, INK, x(time) - 0.75, 0, 1.5, bottom + 3);

  return (pointX, pointY) => ({
    time: pointX < GUTTER ? time : from + ((pointX - GUTTER) / (width - GUTTER)) * span,
    robot:
      eventsHeight <= pointY && pointY < bottom
        ? firstRobot + Math.floor((pointY - eventsHeight) / laneHeight)
        : chosen,
  });
}

function downtimes(stretch, robot) {
  const spans = stretch.down.includes(robot) ? [[stretch.from, Infinity]] : [];
  for (const { time, restarts } of stretch.crashes.filter((crash) => crash.robot === robot)) {
    const isDown = spans.at(-1)?.[1] === Infinity;
    if (restarts && isDown) spans.at(-1)[1] = time;
    if (!restarts && !isDown) spans.push([time, Infinity]);
  }
  return spans;
}

/** Behind the scrubber: the world's marks, and a gap wherever the replay was thinned out. */
function drawTrack() {
  const { pen, width, height } = blank(byId("traffic"));
  const x = (played) => (width * played) / (playedInAll || 1);
  if (!isLive) {
    drawTraffic(pen, x, width, height);
    for (const stretch of stretches.slice(1)) box(pen, "white", x(stretch.playedBefore) - 1, 0, 2, height);
  }
  for (const [, time] of run.marks) {
    box(pen, INK, x(playedAt(time)) - 0.5, 0, 1, height);
    write(pen, "▼", x(playedAt(time)), 4, { colour: INK, size: 10 });
  }
}

/** Receptions over the whole replay, by fate. */
function drawTraffic(pen, x, width, height) {
  // A whole number of beats in each bar, or a steady rhythm would look uneven.
  const barSpan = run.beat * Math.max(1, Math.ceil(playedInAll / run.beat / Math.max(1, width / 4)));
  const bars = Array.from({ length: Math.max(1, Math.ceil(playedInAll / barSpan)) }, () => new Map());
  for (const stretch of stretches) {
    for (const frame of stretch.frames.filter(({ isSent }) => isSent)) {
      const bar = Math.floor(playedAt(frame.start, stretch) / barSpan + 1e-6);
      countFates(frame, bars[Math.min(bars.length - 1, bar)]);
    }
  }
  const most = Math.max(1, ...bars.map(total));
  pen.globalAlpha = 0.6;
  bars.forEach((counts, index) =>
    stack(pen, counts, x(index * barSpan), height, x(barSpan) - 0.5, (height - 4) / most),
  );
  pen.globalAlpha = 1;
}
