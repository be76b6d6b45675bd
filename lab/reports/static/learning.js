// The world's curves over the whole run, and its tables as they stood at the time.

const CURVE_GUTTER = 40;

/** Adds each curve and table to the page, and gives a function that shows them at a time. */
function setUpLearning(seek) {
  const shows = [
    ...run.curves.map(([name, points]) => addCurve(name, points, seek)),
    ...run.tables.map(([title, versions]) => addTable(title, versions)),
  ];
  byId("learning").hidden = !shows.length;
  return (time) => shows.forEach((show) => show(time));
}

function addTitled(title, content) {
  const aside = element("span", "hint");
  byId("learning").append(element("h3", "", element("span", "", title), aside), content);
  return aside;
}

function addCurve(name, allPoints, seek) {
  const points = allPoints.filter(([, value]) => value !== null && Math.abs(value) < 1e300);
  const canvas = element("canvas");
  const reading = addTitled(name, canvas);
  const values = points.map(([, value]) => value);
  const low = Math.min(0, ...values);
  const most = Math.max(0, ...values);
  const high = most > low ? most + 1e-9 * (most - low) : 1;
  const duration = run.duration || 1;
  canvas.onclick = ({ offsetX }) =>
    seek(((offsetX - CURVE_GUTTER) / (canvas.clientWidth - CURVE_GUTTER - 4)) * duration);

  return (time) => {
    const { pen, width, height } = blank(canvas);
    const x = (when) => CURVE_GUTTER + (when / duration) * (width - CURVE_GUTTER - 4);
    const y = (value) => height - 18 - ((value - low) / (high - low)) * (height - 24);
    for (const tick of ticks(low, high, 3)) {
      box(pen, LINE, CURVE_GUTTER, y(tick), width, 1);
      write(pen, figure(tick, 3), CURVE_GUTTER - 5, y(tick), { align: "right", size: 10 });
    }
    for (const tick of ticks(0, duration, 4)) {
      write(pen, `${figure(tick)} s`, Math.min(x(tick), width - 20), height - 6, { size: 10 });
    }
    const path = points.map(([when, value]) => [x(when), y(value)]);
    const count = countUpTo(points, time);
    stroke(pen, "#c9cfd8", 1.5, path.slice(Math.max(0, count - 1)));
    stroke(pen, fateColour("delivered"), 2, path.slice(0, count));
    box(pen, INK, x(time) - 0.5, 2, 1, height - 20);
    if (count) disc(pen, ...path[count - 1], 3, { fill: fateColour("delivered") });
    reading.textContent = count ? figure(values[count - 1]) : "";
  };
}

function addTable(title, versions) {
  const holder = element("div", "scrolls");
  const since = addTitled(title, holder);
  let shown = -1;
  return (time) => {
    const count = countUpTo(versions, time);
    if (count === shown) return;
    shown = count;
    since.textContent = `${count ? "at" : "comes at"} ${figure(versions[Math.max(0, count - 1)][0], 7)} s`;
    if (!count) return holder.replaceChildren();
    const [[columns, ...rows], before] = [versions[count - 1][1], versions[count - 2]?.[1]];
    const isNew = rows.map((texts, row) => texts.map((text, column) => before?.[row + 1]?.[column] !== text));
    // Marks help only while they are few.
    const marks = 2 * isNew.flat().filter(Boolean).length <= isNew.flat().length;
    const cell = (text, row, column) => element("td", marks && isNew[row][column] ? "changed" : "", text);
    const header = element("tr", "", ...columns.map((name) => element("th", "", name)));
    const line = (texts, row) => element("tr", "", ...texts.map((text, column) => cell(text, row, column)));
    holder.replaceChildren(element("table", "rows", header, ...rows.map(line)));
  };
}
