// The world's curves over the whole run, and its tables as they stood at the time.

const CURVE_GUTTER = 40;
const panels = new Map();

function showLearning(time) {
  for (const [name, points] of run.curves) panel(`curve ${name}`, () => addCurve(name))(points, time);
  for (const [title, versions] of run.tables) panel(`table ${title}`, () => addTable(title))(versions, time);
  byId("learning").hidden = !panels.size;
  fitLearning();
}

/** The card only grows, so that nothing jumps while the replay plays. If it runs out of height, it widens. */
function fitLearning() {
  const card = byId("learning");
  const needed = byId("curves").offsetHeight + byId("tables").offsetHeight + 12;
  if (needed <= (parseFloat(card.style.height) || 0)) return;
  card.style.height = `${needed}px`;
  if (card.offsetHeight >= needed || card.closest(".wide")) return;
  card.closest("main").classList.add("wide");
  card.style.height = "";
  fitLearning();
}

/** Each is a function that shows its data at a time. A live run gains them as it goes. */
function panel(key, add) {
  if (!panels.has(key)) panels.set(key, add());
  return panels.get(key);
}

function addTitled(holder, title, content) {
  const aside = element("span", "hint");
  byId(holder).append(element("div", "", element("h3", "", element("span", "", title), aside), content));
  return aside;
}

function addCurve(name) {
  const canvas = element("canvas");
  const reading = addTitled("curves", name, canvas);
  canvas.onclick = ({ offsetX }) =>
    seek(((offsetX - CURVE_GUTTER) / (canvas.clientWidth - CURVE_GUTTER - 4)) * run.duration);

  return (allPoints, time) => {
    const points = allPoints.filter(([, value]) => value !== null && Math.abs(value) < 1e300);
    const values = points.map(([, value]) => value);
    const [low, most] = [Math.min(0, ...values), Math.max(0, ...values)];
    const high = most > low ? most + 1e-9 * (most - low) : 1;
    const duration = run.duration || 1;
    const { pen, width, height } = blank(canvas);
    const x = (when) => CURVE_GUTTER + (when / duration) * (width - CURVE_GUTTER - 4);
    const y = (value) => height - 18 - ((value - low) / (high - low)) * (height - 24);
    for (const tick of ticks(low, high, 3)) {
      box(pen, LINE, CURVE_GUTTER, y(tick), width, 1);
      write(pen, figure(tick, 3), CURVE_GUTTER - 5, y(tick), { align: "right", size: 10 });
    }
    for (const tick of ticks(0, duration, width / 100)) {
      write(pen, `${figure(tick)} s`, Math.min(x(tick), width - 20), height - 6, { size: 10 });
    }
    for (const [, when] of run.marks) write(pen, "▼", x(when), 4, { colour: INK, size: 9 });
    const path = points.map(([when, value]) => [x(when), y(value)]);
    const count = countUpTo(points, time);
    stroke(pen, "#c9cfd8", 1.5, path.slice(Math.max(0, count - 1)));
    stroke(pen, fateColour("delivered"), 2, path.slice(0, count));
    box(pen, INK, x(time) - 0.5, 2, 1, height - 20);
    if (count) disc(pen, ...path[count - 1], 3, { fill: fateColour("delivered") });
    reading.textContent = count ? figure(values[count - 1]) : "";
  };
}

function addTable(title) {
  const holder = element("div", "scrolls");
  const since = addTitled("tables", title, holder);
  let shown = null;
  return (versions, time) => {
    const count = countUpTo(versions, time);
    if (versions[count - 1] === shown) return;
    shown = versions[count - 1];
    since.textContent = `${count ? "at" : "comes at"} ${figure(versions[Math.max(0, count - 1)][0], 7)} s`;
    if (!count) return holder.replaceChildren();
    const [[columns, ...rows], before] = [shown[1], versions[count - 2]?.[1]];
    const isNew = rows.map((texts, row) => texts.map((text, column) => before?.[row + 1]?.[column] !== text));
    // Marks help only while they are few.
    const marks = 2 * isNew.flat().filter(Boolean).length <= isNew.flat().length;
    const cell = (text, row, column) => element("td", marks && isNew[row][column] ? "changed" : "", text);
    const header = element("tr", "", ...columns.map((name) => element("th", "", name)));
    const line = (texts, row) => element("tr", "", ...texts.map((text, column) => cell(text, row, column)));
    refill(holder, [element("table", "rows", header, ...rows.map(line))]);
  };
}
