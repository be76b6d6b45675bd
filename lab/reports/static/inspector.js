// What the chosen robot sensed, heard, missed, was paid, did and said in its latest turn.

const MOST_MESSAGES = 12;

function showRobot({ time, robot }) {
  const stretch = stretchAt(time);
  const own = (count) => stretch.turns.findLastIndex((turn, index) => index < count && turn.robot === robot);
  const index = own(countUpTo(stretch.turns, time, (turn) => turn.time));
  const [turn, previous] = [stretch.turns[index], stretch.turns[own(index)]];
  const status = turn ? `its turn at ${figure(turn.time, 12)} s` : "no turn to show yet";
  byId("status").textContent = crashedAt(stretch, time).has(robot) ? `crashed · ${status}` : status;
  if (!turn) return byId("inspector").replaceChildren();

  // A crash or a restart empties the inbox.
  const wipe = stretch.crashes.findLast((crash) => crash.robot === robot && crash.time <= turn.time);
  const arrived = stretch.frames
    .slice(Math.max(previous?.framesBefore ?? 0, wipe?.framesBefore ?? 0), turn.framesBefore)
    .filter((frame) => frame.sender !== robot && frame.role !== "ack")
    .map((frame) => ({ frame, fate: fateAt(frame, robot) }));
  const heard = arrived.filter(({ fate }) => isHeard(fate)).map(({ frame, fate }) => message(frame, robot, fate));
  if (!previous && stretch.from > 0) heard.push(hint("anything earlier is not in this replay"));
  const rows = {
    sensed: sensed(turn.senses),
    heard: capped(heard),
    missed: missed(arrived.filter(({ fate }) => !isHeard(fate)), robot),
    paid: [joined(turn.reward) || "0"],
    did: turn.did === "" ? [] : [run.actionNames[/^\d+$/.exec(turn.did)?.[0]] ?? joined(turn.did)],
    said: capped(said(stretch, turn)),
  };
  const row = ([name, parts]) =>
    element("tr", "", element("th", "", name), element("td", name, ...(parts.length ? parts : [hint("nothing")])));
  byId("inspector").replaceChildren(element("table", "pairs", ...Object.entries(rows).map(row)));
}

const hint = (text) => element("span", "hint", text);
const joined = (value) => (Array.isArray(value) ? `(${value.join(", ")})` : value);

function capped(lines) {
  const more = lines.length - MOST_MESSAGES;
  return more > 0 ? [...lines.slice(0, MOST_MESSAGES), hint(`and ${more} more`)] : lines;
}

function sensed(senses) {
  if (Array.isArray(senses) && senses.length === run.senseNames.length) {
    return senses.map((value, index) => element("span", "part", hint(run.senseNames[index]), value));
  }
  return senses === "" ? [] : [joined(senses)];
}

function fateTag(fate, count = "") {
  const tag = element("span", "fate", `${count} ${fate.replaceAll("_", " ")}`.trim());
  tag.style.setProperty("--colour", fateColour(fate));
  return tag;
}

function message(frame, robot, fate) {
  const line = element("div", "", hint(`from ${frame.sender} `), (fate === "garbled" && frame.garbled[robot]) || frame.body);
  if (fate !== "delivered") line.append(fateTag(fate));
  if (frame.doubled && isHeard(fate)) line.append(hint(" twice"));
  return line;
}

/** In a large swarm nearly everyone is out of range, so those are only counted. */
function missed(misses, robot) {
  const isFar = ({ fate }) => fate === "out_of_range" || fate === "not_addressed";
  const far = misses.filter(isFar).length > 4 ? misses.filter(isFar).length : 0;
  const lines = misses.filter((miss) => !far || !isFar(miss)).map(({ frame, fate }) => message(frame, robot, fate));
  return [...capped(lines), ...(far ? [element("div", "", hint(`${far} out of range or not for it`))] : [])];
}

/** Each frame of the turn with its fates, or just the bodies if the frames are not in the replay. */
function said(stretch, turn) {
  if (!turn.say && !turn.tell) return [];
  const frames = framesDuring(stretch, turn.time, turn.time).filter(
    (frame) => frame.sender === turn.robot && frame.said === turn.time && !frame.role,
  );
  if (!frames.length) return [turn.say, turn.tell].flat().map((body) => element("div", "", body));
  return frames.map((frame) => element("div", "", frame.body, ...[...countFates(frame)].map(([fate, count]) =>
    fateTag(fate, frame.listeners.length || frame.fates ? count : ""))));
}
