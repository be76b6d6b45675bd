// What the chosen robot sensed, heard, was paid, did and said in its latest turn, and what came since.

const MOST_MESSAGES = 12;
const EARLIER_TURNS = 12;
const LOOK_BACK = 200;
let inspected = [];

function showRobot({ time, robot, unknownRobot }) {
  const stretch = stretchAt(time);
  const turns = stretch.turnsOf.get(robot) ?? [];
  const count = countUpTo(turns, time, (turn) => turn.time);
  const turn = turns[count - 1];
  const status = turn ? `its turn at ${seconds(turn.time)}` : "no turn to show yet";
  byId("status").textContent = crashedAt(stretch, time).has(robot) ? `crashed · ${status}` : status;
  if (unknownRobot) byId("status").textContent = `there is none: they are 0 to ${run.robots - 1}`;
  byId("inspector").hidden = unknownRobot;
  const framesBefore = turns[count]?.framesBefore ?? stretch.frames.length;
  const since = arrivals(stretch, { robot, time, framesBefore }, turn, time);
  const showing = [robot, turn, since.length];
  if (showing.every((part, index) => part === inspected[index])) return;
  inspected = showing;
  const rows = turn ? latestTurn(stretch, turn, turns[count - 2], since) : afterTurn(robot, [], since);
  const cell = (name, parts) => element("td", name, ...(parts.length ? parts : [hint("nothing")]));
  const row = ([name, parts]) => element("tr", "", element("th", "", name), cell(name, parts));
  const table = element("table", "pairs", ...Object.entries(rows).map(row));
  refill(byId("inspector"), [table, ...earlierTurns(stretch, turns, count - 1)]);
}

/** Others' messages since the turn before, with their fates at this robot. A crash empties the inbox. */
function arrivals(stretch, { robot, time, framesBefore }, previous, until = Infinity) {
  const wipe = stretch.crashes.findLast((crash) => crash.robot === robot && crash.time <= time);
  return stretch.frames
    .slice(Math.max(previous?.framesBefore ?? 0, wipe?.framesBefore ?? 0), framesBefore)
    .filter((frame) => frame.sender !== robot && frame.copies && frame.arrival <= until)
    .filter((frame) => decisive(frame.copies, robot).includes(frame))
    .map((frame) => ({ frame, fate: fateAt(frame, robot) }));
}

const heardOf = (arrived, robot) =>
  arrived.filter(({ fate }) => isHeard(fate)).map(({ frame, fate }) => message(frame, robot, fate));

function latestTurn(stretch, turn, previous, since) {
  const arrived = arrivals(stretch, turn, previous);
  const heard = heardOf(arrived, turn.robot);
  if (!previous && stretch.from > 0) heard.push(hint("anything earlier is not in this replay"));
  return {
    sensed: sensed(turn.senses),
    heard: capped(heard),
    paid: [joined(turn.reward) || "0"],
    did: turn.did === "" ? [] : [action(turn.did)],
    said: capped(said(stretch, turn)),
    ...(turn.sleep && { slept: [turn.sleep] }),
    ...afterTurn(turn.robot, arrived, since),
  };
}

/** The latest miss comes first. What it has heard since its turn waits in its inbox. */
function afterTurn(robot, arrived, since) {
  const misses = [...arrived, ...since].filter(({ fate }) => !isHeard(fate)).reverse();
  const inbox = capped(heardOf(since, robot));
  return { missed: missed(misses, robot), ...(inbox.length && { inbox }) };
}

/** Leaves out the turns in which the robot only sensed. */
function earlierTurns(stretch, turns, count) {
  const row = (tag, texts) => element("tr", "", ...texts.map((text) => element(tag, "", text)));
  const rows = [];
  const oldest = Math.max(0, count - LOOK_BACK);
  for (let index = count - 1; index >= oldest && rows.length < EARLIER_TURNS; index--) {
    const { time, reward, did, say, tell } = turns[index];
    const heard = arrivals(stretch, turns[index], turns[index - 1]).filter(({ fate }) => isHeard(fate));
    const senders = heard.map(({ frame }) => frame.sender).join(", ");
    const texts = [senders, joined(reward), action(did), [say, tell].flat().join(" ").trim()];
    if (texts.some(Boolean)) rows.push(row("td", [figure(time, 12), ...texts]));
  }
  const header = row("th", ["time (s)", "senders", "paid", "did", "said"]);
  return rows.length ? [element("h3", "", "Before that"), element("table", "rows", header, ...rows)] : [];
}

const action = (did) => (/^\d+$/.test(joined(did)) && run.actionNames[did]) || joined(did);
const joined = (value) => (Array.isArray(value) ? `(${value.join(", ")})` : value);

function capped(lines) {
  const more = lines.length - MOST_MESSAGES;
  return more > 0 ? [...lines.slice(0, MOST_MESSAGES), hint(`and ${more} more`)] : lines;
}

function sensed(senses) {
  if (Array.isArray(senses) && senses.length === run.senseNames.length) {
    return senses.map((value, index) => element("span", "part", hint(run.senseNames[index]), value));
  }
  if (typeof senses === "object" && !Array.isArray(senses)) {
    return Object.entries(senses).map(([name, value]) => element("span", "part", hint(name), value));
  }
  return senses === "" ? [] : [joined(senses)];
}

function fateTag(fate, where = "") {
  const tag = element("span", "fate", fate.replaceAll("_", " ") + where);
  tag.style.setProperty("--colour", fateColour(fate));
  return tag;
}

const copiesHint = (fates) => hint(` (copies: ${fates.join(", ").replaceAll("_", " ")})`);

function message(frame, robot, fate) {
  const body = (fate === "garbled" && frame.garbled[robot]) || frame.body;
  const line = element("div", "", hint(`from ${frame.sender} at ${seconds(frame.copies[0].said)}: `), body);
  if (fate !== "delivered") line.append(fateTag(fate));
  if (frame.copies.length > 1) line.append(copiesHint(frame.copies.map((copy) => fateAt(copy, robot))));
  if (frame.measured?.[robot] && isHeard(fate)) line.append(hint(` at ${frame.measured[robot]}`));
  if (frame.doubled && isHeard(fate)) line.append(hint(" twice"));
  return line;
}

/** In a large swarm nearly everyone is out of range, so those are only counted. */
function missed(misses, robot) {
  const isFar = ({ fate }) => fate === "out_of_range" || fate === "not_addressed";
  const far = misses.filter(isFar).length > 4 ? misses.filter(isFar).length : 0;
  const lines = misses
    .filter((miss) => !far || !isFar(miss))
    .map(({ frame, fate }) => message(frame, robot, fate));
  return [...capped(lines), ...(far ? [element("div", "", hint(`${far} out of range or not for it`))] : [])];
}

/** Each message of the turn with its fates, or just the bodies if the frames are not in the replay. */
function said(stretch, turn) {
  if (!turn.say && !turn.tell) return [];
  const frames = framesDuring(stretch, turn.time, turn.time).filter(
    (frame) => frame.sender === turn.robot && frame.said === turn.time && !frame.role,
  );
  if (!frames.length) return [turn.say, turn.tell].flat().map((body) => element("div", "", body));
  return frames.map(({ body, copies, rest, isSent }) => {
    const reached = new Set(copies.flatMap(receptions).map(([robot]) => robot));
    const byFate = Map.groupBy(reached, (robot) => fateAt(decisive(copies, robot)[0], robot));
    const tags = [...byFate].map(([fate, robots]) => {
      const listed = `robot${robots.length > 1 ? "s" : ""} ${robots.sort((one, other) => one - other).join(", ")}`;
      return fateTag(fate, ` ${isHeard(fate) ? "to" : "at"} ${robots.length > 6 ? `${robots.length} robots` : listed}`);
    });
    const line = element("div", "", body, ...(tags.length ? tags : [fateTag(rest, isSent ? "" : ", never sent")]));
    const sent = copies.filter((copy) => copy.isSent).length;
    if (sent > 1) line.append(hint(` (${sent} copies)`));
    return line;
  });
}
