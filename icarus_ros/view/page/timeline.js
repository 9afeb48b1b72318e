// Draws a window of the timeline: its lanes, its axis, and the moment on show.

import { byId, clock, duration, html, item, show, svg } from "./dom.js";

const AXIS = 18; // Pixels above the lanes.
const LANE = 32;
const TALLEST = 26;
const LETTER = 5.8; // About the width of one in a bar.
const STEPS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 14400, 43200, 86400];

// For each kind of bar: the sign that its label begins with, and its words in the legend.
export const KINDS = {
  succeeded: ["✓", "succeeded"],
  failed: ["✗", "failed"],
  rejected: ["⊘", "rejected"],
  lost: ["?", "lost"],
  halted: ["‖", "halted"],
  cancelled: ["↩", "cancelled"],
  preempted: ["↷", "preempted"],
  suspended: ["↷", "suspended"],
  running: ["▸", "has not ended"],
  unknown: ["?", "not known"],
  wait: ["", "waiting"],
  halt: ["", "stays halted"],
  outage: ["", "outage"],
  confirming: ["", "confirming"],
  kept: ["", "taken"],
  idle: ["", "idle"],
};
const RARE = ["failed", "rejected", "lost", "halted", "halt", "outage"]; // Drawn large enough to be seen.

export const swatch = (kind) => html("span", { class: `swatch kind-${kind}` });

// Where each position and each lane is in the picture.
export class Layout {
  constructor(data) {
    this.data = data;
    this.width = byId("timeline").getBoundingClientRect().width;
    const longest = Math.max(0, ...data.lanes.map(({ name }) => laneName(name).length));
    this.left = Math.min(12 + 7 * longest, 0.27 * this.width);
    this.scale = (this.width - this.left) / Math.max(data.to - data.from, 1e-3);
    this.height = AXIS + LANE * data.lanes.length;
  }

  x = (position) => this.left + this.scale * (Math.min(Math.max(position, this.data.from), this.data.to) - this.data.from);
  top = (lane) => AXIS + LANE * lane;
  positionAt = (x) => this.data.from + Math.max(0, x - this.left) / this.scale;
  laneAt = (y) => Math.min(Math.max(0, Math.floor((y - AXIS) / LANE)), this.data.lanes.length - 1);
}

const laneName = (name) => name.replace("the whole robot", "whole robot");

// Between runs, the only common clock is the time since the first cycle.
export function timeAt(position, { offset }) {
  return offset === null ? `+${duration(position)}` : clock(position + offset);
}

export function showTimeline(layout, chosenLane) {
  const { data } = layout;
  byId("timeline").setAttribute("height", layout.height);
  const lanes = data.lanes.map((lane, place) => drawLane(lane, place, layout, place === chosenLane));
  const cursor = svg("line", { id: "cursor", class: "cursor", y1: AXIS - 4, y2: layout.height });
  show("timeline", ...ticks(layout), ...lanes, ...data.gaps.flatMap((lane) => drawGaps(lane, layout)), cursor);
  const span = `${timeAt(data.from, data)} to ${timeAt(data.to, data)}`;
  show("window", data.other_lanes ? `${span}; ${data.other_lanes} more lanes are left out` : span);
  const present = new Set([...data.lanes, ...data.gaps].flatMap(({ bars, shares }) => bars?.map(({ kind }) => kind) ?? Object.keys(shares)));
  const keys = Object.entries(KINDS).filter(([kind]) => present.has(kind));
  show("legend", ...keys.map(([kind, [sign, words]]) => item(swatch(kind), `${sign} ${words}`)));
}

export function showCursor(layout, position) {
  const cursor = byId("cursor");
  const isInside = layout.data.from <= position && position <= layout.data.to;
  cursor.setAttribute("visibility", isInside ? "visible" : "hidden");
  for (const end of ["x1", "x2"]) cursor.setAttribute(end, Math.min(layout.x(position), layout.width - 1));
}

// A bar in a sentence.
export function describeBar({ from, to, kind, label, cause }, lane, data) {
  const what = cause ? [cause, label && `for ${label}`].filter(Boolean).join(", ") : `${label} ${KINDS[kind][1]}`;
  const length = to === null ? "up to the last cycle" : `for ${duration(to - from)}`;
  return `${lane.name ? `${laneName(lane.name)}: ` : ""}${what}. From ${timeAt(from, data)}, ${length}.`;
}

function ticks(layout) {
  const { from, to, offset } = layout.data;
  const step = STEPS.find((seconds) => seconds * layout.scale >= 84) ?? to - from;
  const shift = offset ?? 0;
  const marks = [];
  for (let time = Math.ceil((from + shift) / step) * step; time - shift <= to && marks.length < 50; time += step) {
    const x = layout.x(time - shift);
    const text = x < layout.width - 50 ? [svg("text", { x: x + 3, y: 11 }, tickLabel(time, step, offset))] : [];
    marks.push(svg("g", { class: "tick" }, svg("line", { x1: x, x2: x, y1: 2, y2: layout.height }), ...text));
  }
  return marks;
}

function tickLabel(time, step, offset) {
  if (time >= 1e9) return step >= 1 ? clock(time).slice(0, -2) : clock(time);
  const [unit, seconds] = step >= 3600 ? ["h", 3600] : step >= 600 ? ["min", 60] : ["s", 1];
  return `${offset === null ? "+" : ""}${+(time / seconds).toFixed(2)} ${unit}`;
}

function drawLane({ name, bars, shares }, place, layout, isChosen) {
  const top = layout.top(place);
  const label = svg("svg", { x: 0, y: top, width: layout.left - 4, height: LANE }, svg("text", { y: LANE / 2 + 4, class: `lane-name ${isChosen ? "chosen" : ""}` }, laneName(name)));
  const rule = svg("line", { class: "rule", x1: 0, x2: layout.width, y1: top, y2: top });
  const shapes = bars ? drawBars(bars, name, top, layout) : drawShares(shares, top, layout);
  return svg("g", { class: "lane", "data-lane": name }, rule, label, ...shapes);
}

// An attempt is tall and has an outline. A spell without work is lower.
function drawBars(bars, lane, top, layout) {
  const inOrder = bars.toSorted((a, b) => RARE.includes(a.kind) - RARE.includes(b.kind));
  return inOrder.map(({ from, to, kind, label, cause }) => {
    const x = layout.x(from);
    const width = Math.max(layout.x(to ?? Infinity) - x, RARE.includes(kind) || !cause ? 2 : 0);
    const height = cause ? 18 : TALLEST;
    const y = top + (LANE - height) / 2;
    const words = shorten(cause.replace(/^waiting (?=for|to)/, "") || `${KINDS[kind][0]} ${briefly(label, lane)}`, Math.floor((width - 2) / LETTER));
    const text = words ? [svg("svg", { x, y, width, height }, svg("text", { x: 3, y: height / 2 + 4 }, words))] : [];
    return svg("g", { class: `bar kind-${kind} ${cause ? "" : "attempt"}` }, svg("rect", { x, y, width, height }), ...text);
  });
}

// In the lane of left, (pick left bolt) is "pick bolt".
function briefly(label, lane) {
  if (!label.startsWith("(")) return label;
  return label.slice(1, -1).split(" ").filter((word) => word.toLowerCase() !== lane).join(" ");
}

function shorten(text, letters) {
  if (text.length <= letters) return text;
  if (letters >= 5) return `${text.slice(0, letters - 1)}…`;
  return letters >= 1 && text[1] === " " ? text[0] : "";
}

// Where bars are too many to draw, each column shows what share of its time each kind has.
function drawShares(shares, top, layout) {
  const kinds = Object.keys(KINDS).filter((kind) => kind in shares);
  const count = shares[kinds[0]].length;
  const width = (layout.width - layout.left) / count;
  const shapes = [];
  for (let bin = 0; bin < count; bin++) {
    const heights = kinds.map((kind) => Math.max(TALLEST * shares[kind][bin], RARE.includes(kind) && shares[kind][bin] > 0 ? 2 : 0));
    const squeeze = Math.min(1, TALLEST / heights.reduce((sum, height) => sum + height));
    let y = top + LANE - 3;
    kinds.forEach((kind, place) => {
      const height = squeeze * heights[place];
      y -= height;
      if (height > 0) shapes.push(svg("rect", { class: `kind-${kind}`, x: layout.left + bin * width, y, width: width + 0.5, height }));
    });
  }
  return shapes;
}

function drawGaps({ bars, shares }, layout) {
  const band = (x, width) => svg("g", { class: "gap" }, svg("rect", { x, y: AXIS, width, height: layout.height - AXIS }));
  if (bars) return bars.map(({ from, to }) => band(layout.x(from), Math.max(1, layout.x(to) - layout.x(from))));
  const width = (layout.width - layout.left) / shares.unknown.length;
  return shares.unknown.flatMap((share, bin) => (share > 0 ? [band(layout.left + bin * width, Math.max(1, share * width))] : []));
}
