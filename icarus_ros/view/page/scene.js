// The picture of the scene, seen from in front of the robot and above, and its percepts.

import { byId, faint, html, item, number, show, svg } from "./dom.js";
import { Labels } from "./labels.js";

const TILT = 0.6;
const MOST_LABELS = 80;
const MOST_STATES = 60;
let view = { run: null }; // Its bounds only grow within a run, so that the picture holds still.

const finite = (value, otherwise) => (Number.isFinite(value) ? value : otherwise);
const located = ({ attributes: { x, y } }) => Number.isFinite(x) && Number.isFinite(y);
// What is held and not seen has only the place where it was last seen.
const inHand = (object) => object.held && !(object.state === "seen" && located(object));
const stateOf = ({ held, state }) => (held ? "held" : state === "seen" ? "" : state);

export function showScene({ run, objects: perceived }) {
  const objects = perceived.filter(({ matters }) => matters);
  const shapes = objects.filter((object) => located(object) && !inHand(object)).map(shape).sort((a, b) => a.order - b.order);
  if (view.run !== run) view = { run, bounds: null };
  for (const { u, v, reach } of shapes) {
    const [left, right, top, bottom] = view.bounds ?? [u, u, v, v];
    view.bounds = [Math.min(left, u - reach), Math.max(right, u + reach), Math.min(top, v - reach), Math.max(bottom, v + reach)];
  }
  byId("scene").classList.toggle("empty", !view.bounds);
  show("scene", ...(view.bounds ? picture(shapes, objects.filter(inHand)) : []));
  showStates(objects, perceived.length - objects.length);
  const lines = byId("details").open ? perceived.map(percept) : [];
  show("percepts", ...lines);
}

// The objects that are out of sight come first. One that is drawn, and has no state, is left out.
function showStates(objects, unused) {
  const isNews = ({ unseen, held }) => Boolean(unseen || held);
  const listed = objects.filter((object) => isNews(object) || object.states.length || !view.bounds).toSorted((a, b) => isNews(b) - isNews(a));
  const line = ({ kind, name, attributes, states, unseen, held, state }) => {
    const words = states.map((key) => `${key} ${number(attributes[key])}`);
    const sight = isNews({ unseen, held }) ? [html("span", { class: state === "missing" ? "wrong" : "" }, ` is ${unseen || "held"}`)] : [];
    return item(faint(`${kind} `), html("code", {}, name), ...sight, words.length ? `: ${words.join(", ")}` : "");
  };
  const notes = [
    listed.length > MOST_STATES && `and ${listed.length - MOST_STATES} more`,
    unused && `${unused} that the domain does not use ${unused === 1 ? "is" : "are"} left out`,
    !objects.length && !unused && "Nothing is perceived.",
  ];
  show("states", ...listed.slice(0, MOST_STATES).map(line), ...notes.filter(Boolean).map((note) => item(faint(note))));
}

function shape(object) {
  const { x, y, z, width, depth, height } = object.attributes;
  const solid = Number.isFinite(z);
  const size = [finite(width, 0.04), finite(depth, 0.04), finite(height, 0.04)];
  const order = solid ? x + z : -Infinity;
  return { object, solid, size, order, u: y, v: TILT * x - finite(z, 0), reach: Math.max(...size, 0.01) };
}

function picture(shapes, held) {
  const { width, height } = byId("scene").getBoundingClientRect();
  const [left, right, top, bottom] = view.bounds;
  const scale = Math.min((width - 30) / (right - left), (height - 20) / (bottom - top));
  const labels = new Labels(width, height);
  const things = shapes.map(({ object, solid, size, u, v }) => {
    const [x, y] = [width / 2 + scale * (u - (left + right) / 2), height / 2 + scale * (v - (top + bottom) / 2)];
    const sides = size.map((side) => Math.max(4, side * scale));
    return solid ? box(object, x, y, sides) : place(object, x, y, sides);
  });
  things.push(...held.slice(0, 3).map((object, position) => box(object, 10, 12 + 24 * position, [13, 10, 13])));
  things.filter(({ solid }) => solid).forEach(({ extent }) => labels.avoid(extent));
  // Objects get their places first, and spots last. A label that finds none is left to the list of percepts.
  const flat = things.filter(({ solid }) => !solid).sort((a, b) => (a.kind === "spot") - (b.kind === "spot"));
  const named = [...things.filter(({ solid }) => solid).reverse(), ...flat];
  return [...things.map(({ node }) => node), ...named.slice(0, MOST_LABELS).flatMap((thing) => labels.place(thing))];
}

function box(object, x, y, [width, depth, height]) {
  const colour = String(object.attributes.colour);
  const fill = /^[a-z]+$/i.test(colour) && CSS.supports("color", colour) ? colour : "steelblue";
  const [lid, state] = [TILT * depth, stateOf(object)];
  const extent = { x: x - width / 2, y: y - height / 2 - lid / 2, width, height: height + lid };
  const face = (top, tall, paint) => svg("rect", { x: extent.x, y: top, width, height: tall, fill: paint });
  const faces = [face(extent.y, lid, `color-mix(in srgb, ${fill} 55%, white)`), face(extent.y + lid, height, fill)];
  const text = state ? `${object.name} (${state})` : object.name;
  return { node: svg("g", { class: state }, ...faces), extent, solid: true, text, anchor: y + lid / 2 };
}

// A place is named without the kind that its name begins with, as in 07 for spot-07.
function place({ kind, name }, x, y, [width, depth]) {
  const [rx, ry] = [Math.max(8, 0.9 * width), Math.max(5, 0.9 * TILT * depth)];
  const text = name.startsWith(`${kind}-`) ? name.slice(kind.length + 1) : name;
  return { node: svg("ellipse", { cx: x, cy: y, rx, ry }), extent: { x: x - rx, y: y - ry, width: 2 * rx, height: 2 * ry }, kind, text, anchor: y };
}

function percept({ kind, name, attributes, unseen }) {
  const words = Object.entries(attributes).flatMap(([key, value]) => [key, number(value)]);
  return html("li", {}, `(${[kind, name, ...words].join(" ")})${unseen && ` ; ${unseen}`}`);
}
