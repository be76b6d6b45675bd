// Follows a live run's clock, and steers the run.

const POLL_MS = 150;
const LAG_S = 0.35; // real seconds, so that what is shown has arrived
const CLICK_MS = 50; // for the click that follows a press, which is to choose no robot
const FRAME_MS = 30; // between pictures, which leaves the run some of the machine
let isLossHeld = false; // under a finger, it need not match :active

function complain(text) {
  byId("complaint").textContent = text;
}

async function steer(command) {
  const answer = await post("steer", command).catch(() => ({ error: "the run does not answer." }));
  complain(answer.error ? `Not done: ${answer.error}` : "");
  if (answer.status) takeStatus(answer);
  showSteering();
}

function followedTime() {
  const { clockS, reachedS, pace, isPaused } = run.status;
  if (isPaused) return clockS;
  const due = clockS + ((performance.now() - statusAtMs) / 1000 - LAG_S) * pace;
  // Never back, unless the page has been looking elsewhere.
  return clamp(due, Math.min(state.time, clockS), reachedS);
}

function follow() {
  byId("now").ariaPressed = state.following;
  if (state.following) {
    const now = { time: followedTime(), playing: !run.status.isPaused, speed: run.status.pace };
    if (Object.entries(now).some(([name, value]) => state[name] !== value)) update(now);
  }
  setTimeout(() => requestAnimationFrame(follow), FRAME_MS);
}

async function poll() {
  while (await fetchNews(state.following ? null : state.time)) {
    showLegend();
    showSteering();
    drawTrack();
    update();
    await new Promise((wake) => setTimeout(wake, POLL_MS));
  }
  // The same address now gives the whole replay.
  history.replaceState(null, "", `#t=${state.following ? Infinity : state.time}&robot=${state.robot}`);
  clearTimeout(addressTimer);
  location.reload();
}

function showSteering() {
  const { loss, rangeM, reachedS } = run.status;
  if (!isLossHeld) showLoss((byId("loss").value = loss));
  fill(byId("range"), Array.isArray(rangeM) ? "" : rangeM);
  byId("jam").disabled = Boolean(run.ring);
  const holding = run.events.filter((event) => (event.jam || event.cut) && event.until > reachedS + 0.002);
  refill(byId("barriers"), holding.map(liftButton));
}

function showLoss(loss) {
  byId("loss-text").value = `${figure(100 * loss, 3)}%`;
}

function liftButton({ label, index }) {
  const button = Object.assign(element("button", "", `${label} ×`), { title: "End it", value: index });
  button.onclick = () => steer({ lift: index });
  return button;
}

/** A drag from its centre to its edge, or a tap. */
function drawJam({ offsetX, offsetY, pointerId, target }) {
  const [x, y] = view.placeOf(offsetX, offsetY);
  const radiusTo = (...point) => Math.hypot(view.placeOf(...point)[0] - x, view.placeOf(...point)[1] - y);
  target.setPointerCapture(pointerId);
  target.onpointermove = (event) => update({ sketch: [x, y, radiusTo(event.offsetX, event.offsetY)] });
  target.onpointercancel = () => armJam(false);
  target.onpointerup = (event) => {
    const dragged = radiusTo(event.offsetX, event.offsetY);
    const radius = dragged > radiusTo(offsetX + 6, offsetY) ? dragged : radiusTo(offsetX + 50, offsetY);
    const [x_m, y_m, radius_m] = [x, y, radius].map((metres) => Number(metres.toFixed(3)));
    steer({ event: { jam: { x_m, y_m, radius_m } } });
    setTimeout(armJam, CLICK_MS, false);
  };
}

function armJam(isArmed) {
  const arena = byId("arena");
  byId("jam").ariaPressed = isArmed;
  arena.classList.toggle("drawn-on", isArmed);
  arena.onpointermove = arena.onpointerup = arena.onpointercancel = null;
  arena.onpointerdown = isArmed ? drawJam : null;
  update({ sketch: null });
}

const setRadio = (name) => (event) => {
  if (event.target.value) steer({ event: { radio: { [name]: event.target.valueAsNumber } } });
};

byId("now").onclick = goToEnd;
byId("loss").onpointerdown = () => (isLossHeld = true);
for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => (isLossHeld = false));
byId("loss").oninput = ({ target }) => showLoss(target.value);
byId("loss").onchange = setRadio("loss");
byId("range").onchange = setRadio("range_m");
byId("jam").onclick = () => armJam(byId("jam").ariaPressed !== "true");
byId("crash").onclick = () => steer({ event: { crash: state.robot } });
byId("restart").onclick = () => steer({ event: { restart: state.robot } });
byId("cut").onclick = () => steer({ event: { cut: [state.robot, byId("other").valueAsNumber] } });

showSteering();
follow();
poll().catch(() => complain("The run no longer answers. If it has ended, hubbub report replays its folder."));
