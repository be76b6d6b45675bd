// The state of the replay, and what changes it.

const BEATS_A_SECOND = 3;
const state = {
  time: stretches[0].from,
  robot: 0,
  unknownRobot: false, // whether the field holds a number that no robot has
  speed: isLive ? run.status.pace : roundDown(BEATS_A_SECOND * run.beat),
  playing: false,
  following: isLive, // then the controls steer the run itself
  zoom: 1, // of the channel's timeline
  allRanges: false,
  sketch: null, // a jam that is being drawn
};
let view, channelAt, animation;

/** Every change goes through here. */
function update(changes = {}) {
  Object.assign(state, changes);
  // A message stays in view until its sender's next turn is due, or for long enough to be seen.
  const linger = Math.max(0.98 * run.beat, state.playing ? state.speed / 4 : 0);
  const span = clamp(isLive ? Infinity : 1.02 * playedInAll, run.beat, 16 * run.beat) / state.zoom;
  showLearning(state.time);
  view = drawArena({ ...state, linger });
  channelAt = drawChannel({ ...state, span });
  showRobot(state);
  showControls();
}

/** Goes to a time, or to the end of the stretch before it if it was thinned out. */
function seek(time, changes = {}) {
  const { from, until } = isLive ? { from: 0, until: run.duration } : stretchAt(time);
  if (state.following) Object.assign(state, { following: false, playing: false });
  update({ time: clamp(time, from, until), ...changes });
}

function togglePlay() {
  cancelAnimationFrame(animation);
  if (state.following) return steer({ pause: state.playing });
  if (state.playing) return update({ playing: false });
  let before = null;
  const advance = (now) => {
    if (!state.playing || state.following) return;
    // A hidden tab gets no frames, and should not come back to find the run over.
    const played = playedAt(state.time) + Math.min(0.25, (now - (before ?? now)) / 1000) * state.speed;
    before = now;
    update({ time: timeAt(played), playing: played < playedInAll, following: isLive && played >= playedInAll });
    animation = requestAnimationFrame(advance);
  };
  const isAtEnd = !isLive && playedAt(state.time) >= playedInAll;
  update({ playing: true, time: isAtEnd ? stretches[0].from : state.time });
  animation = requestAnimationFrame(advance);
}

/** To the next or the previous of some times, which are in order. */
function stepAmong(times, direction) {
  const count = countUpTo(times, state.time, Number);
  const previous = times[count - 1] === state.time ? count - 2 : count - 1;
  seek(times[direction > 0 ? count : previous] ?? state.time, { playing: false });
}

function step(direction) {
  if (isLive && direction > 0 && (state.following || state.time >= run.duration)) {
    state.following = true;
    return steer({ step: true });
  }
  stepAmong(moments, direction);
}

function stepToOwnTurn(direction) {
  const turns = stretches.flatMap((stretch) => stretch.turnsOf.get(state.robot) ?? []);
  stepAmong([...new Set(turns.map((turn) => turn.time))], direction);
}

/** From slow enough to watch a frame, to the whole replay in a few seconds. */
function speeds() {
  const all = [roundDown(Math.min(1, run.beat / 20))];
  const most = isLive ? 5000 * run.beat : Math.max(playedInAll / 5, 10 * run.beat);
  while (all.at(-1) < most) all.push(roundDown(2.6 * all.at(-1)));
  return [...new Set([...all, state.speed])].sort((one, other) => one - other);
}

const setSpeed = (speed) => (state.following ? steer({ pace: speed }) : update({ speed }));
const changeSpeed = (change) => setSpeed(speeds()[speeds().indexOf(state.speed) + change] ?? state.speed);
const zoom = (factor) => update({ zoom: clamp(state.zoom * factor, 1 / 64, 2 ** 30) });
const choose = (robot) => update({ robot: (robot + run.robots) % run.robots, unknownRobot: false });
const goToEnd = () => (isLive ? update({ following: true }) : seek(Infinity));
