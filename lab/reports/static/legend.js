// What the arena's lines and shapes stand for, and the moments that the world has marked.

const ALWAYS_LISTED = ["delivered", "lost", "out_of_range"];

function showLegend() {
  const counted = Object.entries({ ...Object.fromEntries(ALWAYS_LISTED.map((fate) => [fate, 0])), ...run.fates });
  const fates = counted.filter(([fate, count]) => count || ALWAYS_LISTED.includes(fate));
  refill(byId("fates"), fates.map(fateEntry));
  const named = Object.entries(run.key).filter(([look]) => run.looks.has(look));
  if (!run.ring) named.push(["range", "radio range"]);
  if (Object.keys(run.rays ?? {}).length) named.push(["ray", "a ray that hit"]);
  refill(byId("key"), named.map(keyEntry));
  refill(byId("marks"), run.marks.map(markEntry));
  byId("ranges").parentElement.hidden = Boolean(run.ring);
}

function fateEntry([fate, count]) {
  const sign = element("i", "", isHeard(fate) ? "→" : "×");
  sign.style.color = fateColour(fate);
  return element("span", "", sign, ` ${fate.replaceAll("_", " ")} `, element("b", "", figure(count, 15)));
}

/** A look is a tint and a form, or a form alone. */
function keyEntry([look, name]) {
  const [form, tint = form === "ray" ? "red" : "orange"] = look.split(" ").reverse();
  const swatch = element("i", "swatch");
  swatch.dataset.form = form;
  swatch.style.setProperty("--colour", Object.hasOwn(run.tints, tint) ? run.tints[tint] : run.tints.grey);
  return element("span", "", swatch, name);
}

function markEntry([label, time]) {
  const button = element("button", "", `▼ ${label} `, element("b", "", `${figure(time, 7)} s`));
  // If that moment was thinned out, the next one shows what the mark speaks of.
  const isKept = () => isLive || time <= stretchAt(time).until;
  button.onclick = () => seek(isKept() ? time : (stretches.find(({ from }) => from > time)?.from ?? time));
  return button;
}
