// Small tools for the page and its canvases. All the scripts share one module, in the template's order.

const INK = "#1f2937";
const SOFT = "#5d6877";
const GREY = "#8a94a3";
const LINE = "#dfe3e9";
const FONT = getComputedStyle(document.body).fontFamily;

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const figure = (value, digits = 4) => value.toLocaleString("en", { maximumSignificantDigits: digits });

const seconds = (time) => `${figure(time, 12)} s`;
const hint = (text) => element("span", "hint", text);

/** Strings become text nodes, so nothing from a run is ever read as HTML. */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** Leaves what is there if it reads the same, so that a press or a selection is not lost. */
function refill(holder, children) {
  const [old, fresh] = [holder.children, children].map((all) => [...all].map((each) => each.outerHTML).join());
  if (old !== fresh) holder.replaceChildren(...children);
}

/** Clears a canvas, and gives its context in CSS pixels. */
function blank(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.textBaseline = "middle";
  pen.lineCap = pen.lineJoin = "round";
  return { pen, width, height };
}

function write(pen, text, x, y, { colour = SOFT, align = "center", size = 11, weight = 400 } = {}) {
  Object.assign(pen, { fillStyle: colour, textAlign: align, font: `${weight} ${size}px ${FONT}` });
  pen.fillText(text, x, y);
}

function stroke(pen, colour, width, points) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.stroke();
}

function box(pen, colour, x, y, width, height) {
  pen.fillStyle = colour;
  pen.fillRect(x, y, width, height);
}

/** Fills the current path, and draws its edge. */
function paint(pen, { fill = "transparent", edge = "transparent", width = 1, dashes = [] }) {
  Object.assign(pen, { fillStyle: fill, strokeStyle: edge, lineWidth: width });
  pen.fill();
  pen.setLineDash(dashes);
  pen.stroke();
  pen.setLineDash([]);
}

function disc(pen, x, y, radius, looks) {
  pen.beginPath();
  pen.arc(x, y, Math.abs(radius), 0, 2 * Math.PI);
  paint(pen, looks);
}

/** The largest of 1, 2, 5, 10, 20, ... (or their tenths) that is at most this. */
function roundDown(value) {
  const decade = 10 ** Math.floor(Math.log10(value));
  return Number((decade * ([5, 2].find((step) => step * decade <= value) ?? 1)).toPrecision(1));
}

/** About so many round values from low to high. */
function ticks(low, high, count) {
  const step = roundDown((2 * (high - low)) / count);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return Array.from({ length }, (_, index) => (first + index) * step + 0);
}
