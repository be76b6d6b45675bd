// A live page's talk with its server: lab/live/server.py.

const held = { clips: new Map(), closed: [], stage: -1, learning: -1 };
let statusAtMs = 0; // when the run was as `run.status` says

async function post(path, body) {
  const answer = await fetch(path + location.search, { method: "POST", body: JSON.stringify(body) });
  return answer.json();
}

/** An answer can overtake one that was made before it. */
function takeStatus({ status, ageS }) {
  const atMs = performance.now() - 1000 * ageS;
  if (atMs < statusAtMs) return;
  Object.assign(run, { status, fates: status.fates, duration: status.clockS });
  statusAtMs = atMs;
}

/** Keeps only the clips around a time, or around the run's own if it is null. False once the run has ended. */
async function fetchNews(time) {
  const { closed, stage, learning } = held;
  const { ended, clips, wanted, open, status, ageS, ...rest } = await post("news", {
    time,
    clips: closed,
    stage,
    learning,
  });
  if (ended) return false;
  const fresh = new Map(clips.map((clip) => [clip.number, clip]));
  const kept = wanted.toSorted((one, other) => one - other).map((at) => fresh.get(at) ?? held.clips.get(at));
  held.clips = new Map(kept.filter(Boolean).map((clip) => [clip.number, clip]));
  held.closed = wanted.filter((number) => number !== open && (fresh.has(number) || closed.includes(number)));
  Object.assign(held, { stage: rest.stage ?? stage, learning: rest.learning ?? learning });
  takeStatus({ status, ageS });
  await load({ ...rest, clips: [...held.clips.values()] });
  return true;
}

if (!(await fetchNews(null))) {
  location.reload();
  await new Promise(() => {});
}
