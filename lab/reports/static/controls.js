// The player's buttons, fields and keys, and the page's address, which holds the moment.

const KEYS = {
  " ": togglePlay,
  ArrowLeft: () => step(-1),
  ArrowRight: () => step(1),
  ",": () => stepToOwnTurn(-1),
  ".": () => stepToOwnTurn(1),
  Home: () => seek(0),
  End: goToEnd,
  "-": () => changeSpeed(-1),
  "+": () => changeSpeed(1),
  "=": () => changeSpeed(1),
  "[": () => zoom(0.5),
  "]": () => zoom(2),
  p: () => choose(state.robot - 1),
  n: () => choose(state.robot + 1),
};
const ADDRESS_DELAY_MS = 100; // browsers refuse an address that changes too often
let hasTabbed = false;
let addressTimer = null;

/** Unless a person is typing in it. */
function fill(field, value) {
  if (document.activeElement !== field) field.value = value;
}

function showControls() {
  const decimals = clamp(3 - Math.floor(Math.log10(run.beat)), 0, 9);
  fill(byId("clock"), state.time.toFixed(decimals));
  byId("clock").style.width = `${run.duration.toFixed(decimals).length + 2}ch`;
  byId("duration").textContent = isLive ? "s" : `/ ${figure(run.duration, 9)} s`;
  byId("scrubber").ariaValueText = seconds(state.time);
  byId("scrubber").value = state.following ? 1 : playedAt(state.time) / (playedInAll || 1);
  byId("play").ariaLabel = state.playing ? "Pause" : "Play";
  refill(
    byId("speed"),
    speeds().map((speed) => new Option(`${figure(speed)}×`, speed)),
  );
  if (Number(byId("speed").value) !== state.speed) byId("speed").value = state.speed;
  fill(byId("robot"), state.robot);
  addressTimer ??= setTimeout(writeAddress, ADDRESS_DELAY_MS);
}

function writeAddress() {
  addressTimer = null;
  const moment = `#${state.following ? "" : `t=${state.time}&`}robot=${state.robot}`;
  if (location.hash !== moment && (state.following || !state.playing)) history.replaceState(null, "", moment);
}

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const [time, robot] = ["t", "robot"].map((name) => Number(given.get(name) || NaN));
  if (Number.isInteger(robot) && robot >= 0 && robot < run.robots) state.robot = robot;
  if (Number.isNaN(time)) update();
  else seek(time, { playing: false });
}

function saveArena() {
  const { width, height } = byId("arena");
  const picture = Object.assign(element("canvas"), { width, height });
  box(picture.getContext("2d"), "white", 0, 0, width, height);
  picture.getContext("2d").drawImage(byId("arena"), 0, 0);
  const download = `${document.title.split(" · ")[0]} at ${state.time.toFixed(3)} s.png`;
  Object.assign(element("a"), { href: picture.toDataURL(), download }).click();
}

// A control keeps the space bar only for someone who came to it by keyboard.
addEventListener("pointerdown", () => (hasTabbed = false));
addEventListener("keydown", (event) => {
  const { key, target } = event;
  hasTabbed ||= key === "Tab";
  if (key === "Enter" && target.matches("[type=number]")) target.blur();
  const isTaken = target.matches(".typed") || (hasTabbed && target.matches(key === " " ? ":focus" : "#loss"));
  if (isTaken || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(KEYS, key)) return;
  event.preventDefault();
  if (!hasTabbed || target === byId("robot")) target.blur();
  KEYS[key]();
});
addEventListener("resize", () => (drawTrack(), update()));
addEventListener("hashchange", readAddress);

byId("play").onclick = togglePlay;
byId("back").onclick = () => step(-1);
byId("forward").onclick = () => step(1);
byId("own-back").onclick = () => stepToOwnTurn(-1);
byId("own-forward").onclick = () => stepToOwnTurn(1);
byId("zoom-out").onclick = () => zoom(0.5);
byId("zoom-in").onclick = () => zoom(2);
byId("save").onclick = saveArena;
byId("speed").onchange = ({ target }) => setSpeed(Number(target.value));
byId("ranges").onchange = ({ target }) => update({ allRanges: target.checked });
byId("scrubber").oninput = ({ target }) => seek(timeAt(target.value * playedInAll));
for (const field of document.querySelectorAll("[type=number]")) field.onfocus = () => field.select();
byId("clock").onchange = ({ target }) => target.value && seek(target.valueAsNumber, { playing: false });
byId("clock").onblur = () => update();

// On the way to typing 60, the field holds 6.
let robotBeforeTyping = 0;
byId("robot").addEventListener("focus", () => (robotBeforeTyping = state.robot));
byId("robot").oninput = ({ target }) => {
  if (target.value && target.checkValidity()) choose(target.valueAsNumber);
  else update({ robot: robotBeforeTyping, unknownRobot: !target.checkValidity() });
};
byId("robot").onblur = () => update({ unknownRobot: false });

byId("arena").onclick = ({ offsetX, offsetY, target }) => {
  if (target.matches(".drawn-on")) return;
  const distances = view.spots.map(([x, y]) => Math.hypot(x - offsetX, y - offsetY));
  choose(
    distances.reduce((nearest, distance, robot) => (distance < distances[nearest] ? robot : nearest), 0),
  );
};
byId("channel").onclick = ({ offsetX, offsetY }) => {
  const { time, robot } = channelAt(offsetX, offsetY);
  const { from, until } = stretchAt(state.time);
  seek(clamp(time, from, until), { robot });
};

showLegend();
showLearning(Infinity);
readAddress();
drawTrack();
document.body.dataset.ready = "";
