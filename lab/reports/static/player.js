// The state of the replay, and the controls that change it.

const BEATS_A_SECOND = 3;
const state = {
  time: stretches[0].from,
  robot: 0,
  speed: 1,
  playing: false,
  span: clamp(1.02 * playedInAll, run.beat, 16 * run.beat), // of the channel's timeline
  allRanges: false,
};
const showLearning = setUpLearning(seek);
const decimals = clamp(3 - Math.floor(Math.log10(run.beat)), 0, 9);
let spots, channelAt, animation;

function clockText(time) {
  const now = time.toLocaleString("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
  return `${now} / ${figure(run.duration, 9)} s`;
}

/** Every change goes through here. */
function update(changes = {}) {
  Object.assign(state, changes);
  // A message stays in view until its sender's next turn is due, or for long enough to be seen.
  const linger = Math.max(0.98 * run.beat, state.playing ? state.speed / 4 : 0);
  spots = drawArena({ ...state, linger });
  channelAt = drawChannel(state);
  showRobot(state);
  showLearning(state.time);
  byId("clock").value = byId("scrubber").ariaValueText = clockText(state.time);
  byId("scrubber").value = playedAt(state.time) / (playedInAll || 1);
  byId("play").ariaLabel = state.playing ? "Pause" : "Play";
  byId("speed").value = state.speed;
  if (document.activeElement !== byId("robot")) byId("robot").value = state.robot;
}

/** Goes to a time, or to the end of the stretch before it if it was thinned out. */
function seek(time) {
  const { from, until } = stretchAt(time);
  update({ time: clamp(time, from, until) });
}

function togglePlay() {
  cancelAnimationFrame(animation);
  if (state.playing) return update({ playing: false });
  let before = null;
  const advance = (now) => {
    if (!state.playing) return;
    // A hidden tab gets no frames, and should not come back to find the run over.
    const played = playedAt(state.time) + Math.min(0.25, (now - (before ?? now)) / 1000) * state.speed;
    before = now;
    update({ time: timeAt(played), playing: played < playedInAll });
    animation = requestAnimationFrame(advance);
  };
  update({ playing: true, time: playedAt(state.time) < playedInAll ? state.time : stretches[0].from });
  animation = requestAnimationFrame(advance);
}

function step(direction) {
  const count = countUpTo(moments, state.time, Number);
  const previous = moments[count - 1] === state.time ? count - 2 : count - 1;
  const index = direction > 0 ? count : previous;
  update({ playing: false, time: moments[clamp(index, 0, moments.length - 1)] });
}

/** From slow enough to watch a frame, to the whole replay in a few seconds. */
function setUpSpeeds() {
  const speeds = [roundDown(Math.min(1, run.beat / 20))];
  while (speeds.at(-1) < Math.max(playedInAll / 5, 10 * run.beat))
    speeds.push(roundDown(2.6 * speeds.at(-1)));
  byId("speed").append(...speeds.map((speed) => new Option(`${figure(speed)}×`, speed)));
  state.speed = roundDown(BEATS_A_SECOND * run.beat);
  return (change) =>
    update({ speed: speeds[clamp(speeds.indexOf(state.speed) + change, 0, speeds.length - 1)] });
}

const changeSpeed = setUpSpeeds();
const zoom = (factor) => update({ span: clamp(state.span * factor, 1e-6, 1024 * run.beat) });
const choose = (robot) => update({ robot: (robot + run.robots) % run.robots });

const KEYS = {
  " ": togglePlay,
  ArrowLeft: () => step(-1),
  ArrowRight: () => step(1),
  Home: () => seek(0),
  End: () => seek(Infinity),
  "-": () => changeSpeed(-1),
  "+": () => changeSpeed(1),
  "=": () => changeSpeed(1),
  "[": () => zoom(2),
  "]": () => zoom(0.5),
  p: () => choose(state.robot - 1),
  n: () => choose(state.robot + 1),
};

addEventListener("keydown", (event) => {
  const isTaken = event.target.matches(event.key === " " ? "button, select, #ranges" : "#robot");
  if (isTaken || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  KEYS[event.key]();
});
// A button that the mouse pressed would keep the focus, and take the space bar from play.
for (const button of document.querySelectorAll("button"))
  button.onmousedown = (event) => event.preventDefault();
addEventListener("resize", () => (drawTraffic(), update()));

byId("play").onclick = togglePlay;
byId("back").onclick = () => step(-1);
byId("forward").onclick = () => step(1);
byId("zoom-out").onclick = () => zoom(2);
byId("zoom-in").onclick = () => zoom(0.5);
byId("speed").onchange = ({ target }) => update({ speed: Number(target.value) });
byId("ranges").onchange = ({ target }) => update({ allRanges: target.checked });
byId("ranges").parentElement.hidden = Boolean(run.ring);
byId("scrubber").oninput = ({ target }) => update({ time: timeAt(target.value * playedInAll) });
byId("robot").oninput = ({ target }) =>
  target.value && target.checkValidity() && choose(target.valueAsNumber);
byId("robot").onblur = () => update();
byId("arena").onclick = ({ offsetX, offsetY }) => {
  const distances = spots.map(([x, y]) => Math.hypot(x - offsetX, y - offsetY));
  choose(
    distances.reduce((nearest, distance, robot) => (distance < distances[nearest] ? robot : nearest), 0),
  );
};
byId("channel").onclick = ({ offsetX, offsetY }) => {
  const { time, robot } = channelAt(offsetX, offsetY);
  const { from, until } = stretchAt(state.time);
  update({ time: clamp(time, from, until), robot });
};

byId("clock").style.width = `${clockText(run.duration).length - 1}ch`;
update();
drawTraffic();
document.body.dataset.ready = "";
