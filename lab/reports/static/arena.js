// The arena: the world's shapes and the robots.

const MOST_BUBBLES = 12;
const MOST_TRAILS = 6;
const MOST_SOLID_RAYS = 72;
const SMALLEST_NUMBER = 7; // pixels

/** Draws, and gives each robot's place on the canvas, and the place on the floor of any point. */
function drawArena({ time, robot: chosen, linger, allRanges, following, sketch }) {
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
  const taken = []; // by robots and their labels, which bubbles keep clear of
  for (const shape of shapes) drawShape(pen, shape, point(shape.x, shape.y), { scale, spots, radius, taken });
  if (floorPlan) {
    pen.imageSmoothingQuality = "high";
    pen.drawImage(floorPlan, ...point(left, top), (right - left) * scale, (top - bottom) * scale);
  }
  // What a person has just asked for begins a little later than the moment that is shown.
  const coming = following ? run.events.filter((event) => event.from > time) : [];
  drawBarriers(pen, eventsAt(time), { point, scale, spots, dashes: [] });
  drawBarriers(pen, [...coming, { jam: sketch }], { point, scale, spots, dashes: [3, 5] });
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

  const frames = framesDuring(stretch, time - linger, time).filter((frame) => frame.isSent && frame.start <= time);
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
  if (numberSize(chosen, radius) < SMALLEST_NUMBER) drawTag(pen, chosen, spots[chosen], radius, width);
  const spoken = new Map(
    current.filter((frame) => frame.role !== "ack").map((frame) => [frame.sender, frame]),
  );
  const few = run.robots <= MOST_BUBBLES;
  if (few) taken.push(...spots.map(([x, y]) => [x, y, radius, radius]));
  for (const sender of new Set([chosen, ...(few ? spoken.keys() : [])])) {
    const behind = Math.sin(robots[sender][2]) > 0 ? 1 : -1;
    if (spoken.has(sender))
      drawBubble(pen, spoken.get(sender).body, spots[sender], behind * (radius + 17), taken);
  }

  if (sight && radius < 9) drawCloseUp(pen, chosen, sight.rays, [width - 48, height - 48], sight.from[2]);
  if (run.ring) write(pen, "This world gives robots no places.", 0, height - 8, { align: "left" });
  else drawScale(pen, height, scale, rangeAt(time, chosen));
  const labels = eventsAt(time).map((event) => event.label);
  for (const [row, label] of labels.slice(-8).entries()) {
    write(pen, label, 0, 8 + 17 * row, { align: "left", size: 12, weight: 700 });
  }
  const placeOf = (x, y) => [
    (left + right) / 2 + (x - width / 2) / scale,
    (bottom + top) / 2 - (y - height / 2) / scale,
  ];
  return { spots, placeOf };
}

function drawBarriers(pen, events, { point, scale, spots, dashes }) {
  const colour = run.tints.purple;
  for (const { jam, cut } of events) {
    const looks = { fill: `${colour}30`, edge: colour, dashes };
    if (jam) disc(pen, ...point(jam[0], jam[1]), Math.min(jam[2] * scale, 1e5), looks);
    if (cut) stroke(pen, `${colour}55`, dashes.length ? 2 : 6, [spots[cut[0]], spots[cut[1]]]);
  }
}

/** Without a floor, dots give the eye something to judge motion by. */
function drawGrid(pen, point, scale, width, height) {
  const step = (roundDown(110 / scale) * scale) / 2;
  const [firstX, firstY] = point(0, 0).map((origin) => ((origin % step) + step) % step);
  for (let x = firstX; x < width; x += step) {
    for (let y = firstY; y < height - 20; y += step) box(pen, "#d3d8e0", x - 1, y - 1, 2, 2);
  }
}

function drawShape(pen, { round, width, height, angle, tint, label }, [x, y], { scale, spots, radius, taken }) {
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
  const isCovered = spots.some(([robotX, robotY]) => Math.hypot(robotX - x, robotY - y) < radius);
  const fits = Math.min(across, up) > 16 && across > 6.5 * label.length && !isCovered;
  const level = fits ? y : y + up / 2 + 10;
  write(pen, label, x, level, { colour: INK, size: 12 });
  if (isCovered) taken.push([x, level, pen.measureText(label).width / 2, 6]);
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

const numberSize = (id, radius) => Math.min(16, radius * (id < 100 ? 1.15 : 0.9));

/** The number of a robot that is too small to hold it. */
function drawTag(pen, id, [x, y], radius, canvasWidth) {
  const width = 10 + 7 * String(id).length;
  const middle = x + (x + radius + width + 6 < canvasWidth ? 1 : -1) * (radius + 6 + width / 2);
  pen.beginPath();
  pen.roundRect(middle - width / 2, y - 8, width, 16, 4);
  paint(pen, { fill: INK });
  write(pen, id, middle, y + 0.5, { colour: "white", size: 12, weight: 700 });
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
  const size = numberSize(id, radius);
  if (size >= SMALLEST_NUMBER) write(pen, id, x, y + 0.5, { colour: isCrashed ? GREY : "white", size, weight: 700 });
  if (isCrashed && radius >= 9) write(pen, "crashed", x, y + radius + 12);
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
