// The run as clips.py packed it, and what was so at any time. Times are in seconds, lengths in metres.

const TRAIL_BEATS = 4;
const UNSENT = ["muted", "overflow", "too_long", "channel_busy", "flat_battery", "crashed", "in_flight"];

const isLive = !byId("data");
const run = { looks: new Set() }; // such as "orange circle", of all that has been drawn
let stretches, moments, playedInAll, floorPlan;

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** How many of these items, which are in order, have a time up to this one. */
function countUpTo(items, time, timeOf = (item) => item[0]) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (timeOf(items[middle]) <= time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Joins clips that follow each other into stretches, between which the run was thinned out. */
function stretchesOf(clips) {
  const stretches = [];
  for (const clip of clips) {
    if (stretches.at(-1)?.number !== clip.number - 1) {
      const { from, down } = clip;
      stretches.push({ from, down, poses: [], scenes: [], turns: [], frames: [], crashes: [] });
    }
    const stretch = Object.assign(stretches.at(-1), { number: clip.number, until: clip.until });
    const earlier = stretch.frames.length;
    for (const pose of clip.poses) stretch.poses.push(pose);
    if (clip.poses.some((pose) => pose[3].length)) run.looks.add("rim");
    for (const shape of clip.shapes) run.looks.add(`${shape[6]} ${shape[0] ? "circle" : "rectangle"}`);
    for (const [time, drawn] of clip.scenes)
      stretch.scenes.push([time, drawn.map((index) => clip.shapes[index])]);
    for (const [time, robot, frames, senses, reward, did, say, tell, sleep, hits] of clip.turns) {
      const framesBefore = earlier + frames;
      stretch.turns.push({ time, robot, framesBefore, senses, reward, did, say, tell, sleep, hits });
    }
    for (const [time, robot, frames, restarts] of clip.crashes) {
      stretch.crashes.push({ time, robot, framesBefore: earlier + frames, restarts });
    }
    for (const [sender, body, said, start, end, arrival, listeners, rare] of clip.frames) {
      const frame = { sender, body, said, start, end, arrival, listeners, rest: "out_of_range" };
      const isSent = end > start || !UNSENT.includes(rare.rest);
      stretch.frames.push({ ...frame, ...rare, isSent });
    }
  }
  let played = 0;
  for (const stretch of stretches) {
    stretch.turnsOf = Map.groupBy(stretch.turns, (turn) => turn.robot);
    const spoken = stretch.frames.filter((frame) => frame.role !== "ack");
    for (const copies of Map.groupBy(spoken, (frame) => `${frame.sender} ${frame.message}`).values()) {
      for (const frame of copies) frame.copies = copies;
    }
    stretch.bySaid = stretch.frames.toSorted((one, other) => one.said - other.said);
    stretch.longest = stretch.frames.reduce((most, frame) => Math.max(most, frame.arrival - frame.said), 0);
    stretch.playedBefore = played;
    played += stretch.until - stretch.from;
  }
  return stretches;
}

/** Every instant at which a robot had a turn, a frame arrived or a robot crashed. */
function momentsOf({ from, until, turns, frames, crashes }) {
  const times = [...turns, ...crashes].map((each) => each.time).concat(frames.map((frame) => frame.arrival));
  return [from, until, ...times].filter((time) => from <= time && time <= until);
}

/** A live page loads again and again, and is sent only what has changed. */
async function load(data) {
  if (data.floorPlan) {
    const image = Object.assign(new Image(), { src: `data:image/png;base64,${data.floorPlan}` });
    await image.decode();
    floorPlan = image;
  }
  Object.assign(run, data);
  stretches = stretchesOf(run.clips);
  moments = Float64Array.from(new Set(stretches.flatMap(momentsOf))).sort();
  playedInAll = playedAt(Infinity);
}

const stretchAt = (time) => stretches[Math.max(0, countUpTo(stretches, time, (each) => each.from) - 1)];

/** The scrubber measures played time, which leaves out what was thinned. A live page can fetch any part. */
function playedAt(time, stretch = stretchAt(time)) {
  if (isLive) return clamp(time, 0, run.duration);
  return stretch.playedBefore + clamp(time, stretch.from, stretch.until) - stretch.from;
}

function timeAt(played) {
  if (isLive) return playedAt(played);
  if (played >= playedInAll) return stretches.at(-1).until;
  const stretch = stretches[Math.max(0, countUpTo(stretches, played, (each) => each.playedBefore) - 1)];
  return stretch.from + Math.max(0, played - stretch.playedBefore);
}

if (!isLive) await load(await unpack(byId("data").textContent));

const fateColour = (fate) => (Object.hasOwn(run.fateColours, fate) ? run.fateColours[fate] : GREY);
const isHeard = (fate) => fate === "delivered" || fate === "garbled";
const eventsAt = (time) => run.events.filter((event) => event.from <= time && time < event.until);
function rangeAt(time, robot) {
  const ranges = eventsAt(time).findLast((event) => "range" in event)?.range ?? run.range;
  return ranges[robot % ranges.length];
}

function fateAt(frame, robot) {
  if (!frame.listeners.includes(robot)) return frame.fates?.[robot] ?? frame.rest;
  return frame.garbled && robot in frame.garbled ? "garbled" : "delivered";
}

/** [robot, fate] for each robot that a frame was meant for. */
function receptions(frame) {
  const heard = frame.listeners.map((robot) => [robot, frame.garbled?.[robot] ? "garbled" : "delivered"]);
  return heard.concat(Object.entries(frame.fates ?? {}).map(([robot, fate]) => [Number(robot), fate]));
}

/** Of a message's copies, those that a robot heard. If it heard none, the last. */
function decisive(copies, robot) {
  const heard = copies.filter((frame) => isHeard(fateAt(frame, robot)));
  return heard.length ? heard : copies.slice(-1);
}

/** The frames that were waiting, on the air or on their way at any time in a span. */
function framesDuring({ bySaid, longest }, from, until) {
  const [first, last] = [from - longest - 1e-9, until].map((time) =>
    countUpTo(bySaid, time, (frame) => frame.said),
  );
  return bySaid.slice(first, last).filter((frame) => frame.arrival >= from);
}

function crashedAt(stretch, time) {
  const down = new Set(stretch.down);
  for (const { robot, restarts } of stretch.crashes.filter((crash) => crash.time <= time)) {
    if (restarts) down.delete(robot);
    else down.add(robot);
  }
  return down;
}

/** The records on either side of a time, and the share of the way from one to the other. */
function around(records, time) {
  const count = countUpTo(records, time);
  const [before, after] = [records[count - 1] ?? records[0], records[count]];
  if (!count || !after) return [before, before, 0];
  const span = Math.min(after[0] - before[0], 4 * run.beat);
  return [before, after, clamp(1 - (after[0] - time) / span, 0, 1)];
}

// What moves further than this between two records was put there, and does not glide.
const longestGlide = () => Math.hypot(run.bounds[2] - run.bounds[0], run.bounds[3] - run.bounds[1]) / 12;

function glide([x, y, angle], [toX, toY, toAngle], share) {
  if (Math.hypot(toX - x, toY - y) > longestGlide()) return [x, y, angle];
  const turn = Math.atan2(Math.sin(toAngle - angle), Math.cos(toAngle - angle));
  return [x + share * (toX - x), y + share * (toY - y), angle + share * turn];
}

/** Each robot's [x, y, heading]. The heading is NaN if the world gave none. */
function robotsAt(stretch, time) {
  const still = [0, run.ring ?? [], []];
  const [before = still, after = still, share] = around(stretch.poses, time);
  return Array.from({ length: run.robots }, (_, robot) =>
    glide(poseIn(before, robot), poseIn(after, robot), share),
  );
}

function poseIn([, places, headings], robot) {
  return [places[2 * robot] ?? 0, places[2 * robot + 1] ?? 0, headings[robot]];
}

/**
 * The rays of a robot's latest turn, each as [angle from its heading, distance from its rim, whether it hit],
 * and the [x, y, heading] from which they were cast.
 */
function raysAt(stretch, time, robot) {
  const turns = stretch.turnsOf.get(robot) ?? [];
  const latest = turns[countUpTo(turns, time, (turn) => turn.time) - 1];
  const rays = Object.entries(latest?.hits ?? {}).flatMap(([sense, hits]) => {
    const [[reach, angles], distances] = [run.rays[sense], new Map(hits)];
    return angles.map((angle, ray) => [angle, distances.get(ray) ?? reach, distances.has(ray)]);
  });
  const [record] = rays.length ? around(stretch.poses, latest.time) : [];
  return record ? { rays, from: poseIn(record, robot) } : null;
}

function markedAt({ poses }, time) {
  return (poses[countUpTo(poses, time) - 1]?.[3] ?? []).filter((robot) => robot < run.robots);
}

/** Where a robot has just been, back from where it is. */
function trail({ poses }, time, robot, now) {
  const points = [now];
  const since = time - TRAIL_BEATS * run.beat;
  for (let index = countUpTo(poses, time) - 1; index >= 0 && poses[index][0] > since; index--) {
    const [[x, y], [lastX, lastY]] = [poses[index][1].slice(2 * robot, 2 * robot + 2), points.at(-1)];
    if (Math.hypot(x - lastX, y - lastY) > longestGlide() || points.length > 500) break;
    points.push([x, y]);
  }
  return points;
}

function shapesAt(stretch, time) {
  const [before, after, share] = around(stretch.scenes, time);
  return (before?.[1] ?? []).map(([round, x, y, width, height, angle, tint, label], index) => {
    const next = after[1].length === before[1].length && after[1][index];
    if (next && next[6] === tint) [x, y, angle] = glide([x, y, angle], [next[1], next[2], next[5]], share);
    return { round, x, y, width, height, angle, tint, label };
  });
}
