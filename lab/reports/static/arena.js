// The arena: the world's shapes, the robots, and each message on its way to its listeners.

const MOST_LINKS = 6000;
const MOST_BUBBLES = 12;
const MOST_TRAILS = 6;
const MOST_SOLID_RAYS = 72;

const floorPlan = run.floorPlan && new Image();
if (floorPlan) {
  floorPlan.src = `data:image/png;base64,${run.floorPlan}`;
  await floorPlan.decode();
}

/** Draws, and gives each robot's place on the canvas. */
function drawArena({ time, robot: chosen, linger, allRanges }) {
  const { pen, width, height } = blank(byId("arena"));
  const [left, bottom, right, top] = run.bounds;
  const scale = Math.max(1e-12, Math.min((width - 40) / (right - left), (height - 40) / (top - bottom)));
  const point = (x, y) => [
    width / 2 + (x - (left + right) / 2) * scale,
    height / 2 - (y - (bottom + top) / 2) * scale,
  ];
  const stretch = stretchAt(time);
  const robots = robotsAt(stretch, time);
  const spots = robots.map(([x, y]) => point(x, y));
  // Bodies keep their true size for as long as they can be seen, so that what touches looks it.
  const smallest = run.robots <= 32 ? (run.rays ? 3 : 9) : run.robots <= 5000 ? 1.5 : 0.4;
  const radius = clamp(run.radius * scale, smallest, run.ring ? 26 : 200);

  const shapes = shapesAt(stretch, time);
  const hasFloor = floorPlan || shapes.some(({ tint }) => tint === "floor");
  if (!run.ring && !hasFloor) drawGrid(pen, point, scale, width, height);
  for (const shape of shapes) drawShape(pen, shape, point(shape.x, shape.y), scale, spots);
  if (floorPlan) {
    pen.imageSmoothingQuality = "high";
    pen.drawImage(floorPlan, ...point(left, top), (right - left) * scale, (top - bottom) * scale);
  }
  for (const { jam } of eventsAt(time).filter((event) => event.jam)) {
    const colour = fateColour("jammed");
    disc(pen, ...point(jam[0], jam[1]), Math.min(jam[2] * scale, 1e5), { fill: `${colour}30`, edge: colour });
  }
  const reachOf = (id) => rangeAt(time, id) * scale;
  if (!run.ring) {
    for (const [id, spot] of allRanges ? spots.entries() : []) {
      if (reachOf(id) < 1e5) disc(pen, ...spot, reachOf(id), { edge: `${GREY}55` });
    }
    const [x, y] = robots[chosen];
    const farthest = Math.hypot(Math.max(x - left, right - x), Math.max(y - bottom, top - y)) * scale;
    const reach = reachOf(chosen);
    if (reach < Math.min(farthest, 1e5)) disc(pen, ...spots[chosen], reach, { edge: GREY, dashes: [4, 5] });
  }
  for (const id of run.robots <= MOST_TRAILS ? robots.keys() : [chosen]) {
    const path = trail(stretch, time, id, robots[id]).map(([x, y]) => point(x, y));
    stroke(pen, `${GREY}40`, 3, path);
  }

  const frames = framesDuring(stretch, time - linger, time).filter((frame) => frame.start <= time);
  const current = latestOfEach(frames);
  const crashed = crashedAt(stretch, time);
  // Rays stay where they were cast, so that they end at what they met though the robot has driven on.
  const sight = crashed.has(chosen) ? null : raysAt(stretch, time, chosen);
  if (sight) drawRays(pen, sight.rays, point(...sight.from), sight.from[2], scale);
  drawMessages(pen, current, { time, linger, chosen, spots, radius });
  for (const id of markedAt(stretch, time)) disc(pen, ...spots[id], 1.3 * radius, { fill: run.tints.orange });
  spots.forEach((spot, id) =>
    drawRobot(pen, id, spot, radius, robots[id][2], crashed.has(id), id === chosen),
  );
  const spoken = new Map(
    current.filter((frame) => frame.role !== "ack").map((frame) => [frame.sender, frame]),
  );
  const few = run.robots <= MOST_BUBBLES;
  const taken = few ? spots.map(([x, y]) => [x, y, radius, radius]) : [];
  for (const sender of new Set([chosen, ...(few ? spoken.keys() : [])])) {
    const behind = Math.sin(robots[sender][2]) > 0 ? 1 : -1;
    if (spoken.has(sender))
      drawBubble(pen, spoken.get(sender).body, spots[sender], behind * (radius + 17), taken);
  }

  if (sight && radius < 9) drawCloseUp(pen, chosen, sight.rays, [width - 48, height - 48], sight.from[2]);
  if (run.ring) write(pen, "This world gives robots no places.", 0, height - 8, { align: "left" });
  else drawScale(pen, height, scale, rangeAt(time, chosen));
  for (const [row, { label }] of eventsAt(time).slice(0, 8).entries()) {
    write(pen, label, 0, 8 + 17 * row, { align: "left", size: 12, weight: 700 });
  }
  return spots;
}

/** Of each sender's frames, those that it said last: fast play would otherwise pile them up. */
function latestOfEach(frames) {
  const latest = new Map(frames.filter((frame) => !frame.role).map((frame) => [frame.sender, frame.said]));
  return frames.filter((frame) => frame.said >= (latest.get(frame.sender) ?? 0));
}

/** Without a floor, dots give the eye something to judge motion by. */
function drawGrid(pen, point, scale, width, height) {
  const step = (roundDown(110 / scale) * scale) / 2;
  const [firstX, firstY] = point(0, 0).map((origin) => ((origin % step) + step) % step);
  for (let x = firstX; x < width; x += step) {
    for (let y = firstY; y < height - 20; y += step) box(pen, "#d3d8e0", x - 1, y - 1, 2, 2);
  }
}

function drawShape(pen, { round, width, height, angle, tint, label }, [x, y], scale, spots) {
  const colour = Object.hasOwn(run.tints, tint) ? run.tints[tint] : run.tints.grey;
  const [across, up] = [Math.abs(width) * scale, Math.abs(height) * scale];
  pen.save();
  pen.translate(x, y);
  pen.rotate(-angle);
  pen.beginPath();
  if (round) pen.arc(0, 0, Math.max(1.5, across / 2), 0, 2 * Math.PI);
  else pen.roundRect(-across / 2, -up / 2, across, up, 2);
  const isFloor = tint === "floor";
  paint(pen, { fill: isFloor ? colour : `${colour}99`, edge: isFloor ? LINE : colour, width: 1.5 });
  pen.restore();
  if (!label) return;
  const isCovered = spots.some(([robotX, robotY]) => robotX === x && robotY === y);
  const fits = Math.min(across, up) > 16 && across > 6.5 * label.length && !isCovered;
  write(pen, label, x, fits ? y : y + up / 2 + 10, { colour: INK, size: 12 });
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

function drawRays(pen, rays, [x, y], heading, scale) {
  pen.globalAlpha = Math.min(1, MOST_SOLID_RAYS / rays.length);
  for (const [angle, distance, hits] of rays) {
    const at = (metres) => [
      x + metres * scale * Math.cos(heading + angle),
      y - metres * scale * Math.sin(heading + angle),
    ];
    stroke(pen, hits ? run.tints.red : `${GREY}99`, hits ? 2 : 1, [at(run.radius), at(run.radius + distance)]);
  }
  pen.globalAlpha = 1;
}

/** The chosen robot and its rays, enlarged, for a floor on which they are too small to see. */
function drawCloseUp(pen, id, rays, spot, heading) {
  const scale = 40 / (run.radius + Math.max(...Object.values(run.rays).map(([reach]) => reach)));
  disc(pen, ...spot, 46, { fill: "white", edge: LINE, width: 1.5 });
  drawRays(pen, rays, spot, heading, scale);
  drawRobot(pen, id, spot, run.radius * scale, heading, false, false);
}

function drawRobot(pen, id, [x, y], radius, heading, isCrashed, isChosen) {
  const colour = isCrashed ? GREY : INK;
  if (isChosen) disc(pen, x, y, radius + 3.5, { edge: INK, width: 1.5 });
  if (!Number.isNaN(heading ?? NaN)) {
    const nose = (turn, reach) => [
      x + reach * Math.cos(turn - heading),
      y + reach * Math.sin(turn - heading),
    ];
    stroke(pen, colour, 1, [nose(-0.5, 0.95 * radius), nose(0, 1.3 * radius), nose(0.5, 0.95 * radius)]);
    pen.fillStyle = colour;
    pen.fill();
  }
  const looks = isCrashed ? { fill: "white", edge: GREY, width: 1.5, dashes: [2, 3] } : { fill: INK };
  disc(pen, x, y, radius, looks);
  const size = Math.min(16, radius * (id < 100 ? 1.15 : 0.9));
  if (size >= 7) write(pen, id, x, y + 0.5, { colour: isCrashed ? GREY : "white", size, weight: 700 });
  if (isCrashed && radius >= 9) write(pen, "crashed", x, y + radius + 12);
}

/** At an offset from its robot, or else at the opposite one, if free. `taken` holds [x, y, half width, half height]. */
function drawBubble(pen, body, [x, y], offset, taken) {
  const text = body.length > 22 ? `${body.slice(0, 21)}…` : body;
  pen.font = `400 12px ${FONT}`;
  const width = pen.measureText(text).width + 12;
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

function drawScale(pen, height, scale, range) {
  const metres = roundDown(110 / scale);
  const [end, y] = [1 + metres * scale, height - 6];
  stroke(pen, SOFT, 1, [
    [1, y - 4],
    [1, y],
    [end, y],
    [end, y - 4],
  ]);
  write(pen, `${figure(metres)} m  ·  radio range ${figure(range)} m`, end + 6, y - 2, { align: "left" });
}
