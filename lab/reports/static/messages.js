// Messages in the arena: each on its way to its listeners, and its words beside its sender.

const MOST_LINKS = 6000;

/** Of each sender's frames, those that it said last: fast play would otherwise pile them up. */
function latestOfEach(frames) {
  const latest = new Map(frames.filter((frame) => !frame.role).map((frame) => [frame.sender, frame.said]));
  return frames.filter((frame) => frame.said >= (latest.get(frame.sender) ?? 0));
}

function drawMessages(pen, frames, { time, linger, chosen, spots, radius }) {
  const links = frames.flatMap((frame) => receptions(frame).map(([robot, fate]) => ({ frame, robot, fate })));
  const [isCrowded, isFull] = [links.length > 24, links.length > MOST_LINKS];
  for (const { frame, robot, fate } of links) {
    const isChosen = frame.sender === chosen || robot === chosen;
    if (isFull && !isChosen) continue;
    const age = clamp((time - frame.arrival) / linger, 0, 1);
    const flown = time < frame.arrival ? (time - frame.start) / (frame.arrival - frame.start) : 1;
    const isFaint = isFull || (isCrowded && !isChosen);
    pen.globalAlpha = (1 - 0.75 * age ** 2) * (isFaint ? (isHeard(fate) ? 0.3 : 0.55) : 1);
    const width = frame.role === "ack" || isFaint ? 1 : 2;
    drawLink(pen, spots[frame.sender], spots[robot], { fate, flown, width, radius });
  }
  pen.globalAlpha = 1;
  for (const frame of frames.filter(({ end }) => time < end)) {
    disc(pen, ...spots[frame.sender], radius + 7, { edge: `${fateColour("delivered")}66`, width: 3 });
  }
  const excuse = `Of ${figure(links.length, 12)} receptions, only robot ${chosen}'s are drawn.`;
  if (isFull) write(pen, excuse, pen.canvas.clientWidth, 8, { align: "right" });
}

/** An arrow if it is heard; else dashes that end at a cross. It bows, so that a reply does not hide it. */
function drawLink(pen, [x, y], [toX, toY], { fate, flown, width, radius }) {
  const length = Math.hypot(toX - x, toY - y);
  if (length < 2 * radius + 4) return;
  const at = (share) => {
    const bow = 0.3 * share * (1 - share);
    return [x + share * (toX - x) + bow * (toY - y), y + share * (toY - y) - bow * (toX - x)];
  };
  const [first, edge] = [radius / length, 1 - (radius + 3) / length];
  const last = first + (isHeard(fate) ? 1 : 0.75) * (edge - first);
  const colour = fateColour(fate);
  const path = Array.from({ length: 11 }, (_, step) => at(first + ((last - first) * step) / 10));
  pen.setLineDash(isHeard(fate) ? [] : [3, 5]);
  stroke(pen, colour, width, path);
  pen.setLineDash([]);
  if (flown < 1) disc(pen, ...at(first + flown * (last - first)), 1.5 * width + 1, { fill: colour });
  const [[tipX, tipY], [fromX, fromY]] = [path[10], path[9]];
  const size = Math.min(3 + 2.5 * width, 2 * radius);
  const barb = (turn, reach = size) => {
    const angle = Math.atan2(fromY - tipY, fromX - tipX) + turn;
    return [tipX + reach * Math.cos(angle), tipY + reach * Math.sin(angle)];
  };
  if (isHeard(fate)) return stroke(pen, colour, width, [barb(0.45), path[10], barb(-0.45)]);
  for (const turn of [Math.PI / 4, -Math.PI / 4]) {
    stroke(pen, colour, width + 0.5, [barb(turn, 0.75 * size), barb(turn, -0.75 * size)]);
  }
}

/** At an offset from its robot, or else at the opposite one, if free. `taken` holds [x, y, half width, half height]. */
function drawBubble(pen, body, [robotX, y], offset, taken) {
  const text = body.length > 22 ? `${body.slice(0, 21)}…` : body;
  pen.font = `400 12px ${FONT}`;
  const width = pen.measureText(text).width + 12;
  const x = clamp(robotX, width / 2 + 1, pen.canvas.clientWidth - width / 2 - 1);
  const isFree = (level) =>
    taken.every(
      ([atX, atY, across, up]) => Math.abs(atX - x) > across + width / 2 || Math.abs(atY - level) > up + 9,
    );
  const middle = [y + offset, y - offset].find((level) => level > 9 && isFree(level));
  if (middle === undefined) return;
  taken.push([x, middle, width / 2, 9]);
  pen.beginPath();
  pen.roundRect(x - width / 2, middle - 9, width, 18, 9);
  paint(pen, { fill: "#ffffffe6", edge: "#c5ccd6" });
  write(pen, text, x, middle + 0.5, { colour: INK, size: 12 });
}
