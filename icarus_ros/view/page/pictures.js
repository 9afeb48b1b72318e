// The scene and the timeline.

import { byId, html, show, svg } from "./dom.js";

const TILT = 0.5; // The scene is seen from in front of the robot and above.
const ROW = 22;
const SECONDS = 40;
let bounds = null; // It only grows, so that the picture holds still.

const finite = (value, otherwise) => (Number.isFinite(value) ? value : otherwise);

export function showScene({ objects }) {
  const placed = objects.filter(({ attributes: { x, y } }) => Number.isFinite(x) && Number.isFinite(y));
  const shapes = placed.map(shape).sort((a, b) => a.order - b.order);
  const { width, height } = byId("scene").getBoundingClientRect();
  if (!shapes.length) {
    return show("scene", svg("text", { x: 0, y: 20, class: "faint" }, "No object has an x and a y; see the percepts below."));
  }
  for (const { u, v, reach } of shapes) {
    const [left, right, top, bottom] = bounds ?? [u, u, v, v];
    bounds = [Math.min(left, u - reach), Math.max(right, u + reach), Math.min(top, v - reach), Math.max(bottom, v + reach)];
  }
  const [left, right, top, bottom] = bounds;
  const scale = Math.min((width - 40) / (right - left), (height - 20) / (bottom - top));
  const at = ({ u, v }) => [width / 2 + scale * (u - (left + right) / 2), height / 2 + scale * (v - (top + bottom) / 2)];
  show("scene", ...shapes.map((item) => draw(item, at(item), scale, shapes.length <= 60)));
}

function shape(object) {
  const { x, y, z, width, depth, height } = object.attributes;
  const solid = Number.isFinite(z);
  const size = [finite(width, 0.04), finite(depth, 0.04), finite(height, 0.04)];
  const order = solid ? x + z : -Infinity;
  return { object, solid, size, order, u: y, v: TILT * x - finite(z, 0), reach: Math.max(...size) };
}

function draw({ object, solid, size }, [x, y], scale, labelled) {
  const [width, depth, height] = size.map((side) => side * scale);
  const group = svg("g", { class: object.unseen ? "unseen" : "" }, svg("title", {}, `${object.kind} ${object.name}`));
  if (!solid) {
    group.append(svg("ellipse", { cx: x, cy: y, rx: 0.8 * width, ry: 0.8 * TILT * depth }));
    return group;
  }
  const colour = String(object.attributes.colour);
  const fill = /^[a-z]+$/i.test(colour) && CSS.supports("color", colour) ? colour : "steelblue";
  const front = y - height / 2 + (TILT * depth) / 2;
  const face = (top, tall, paint) => svg("rect", { x: x - width / 2, y: top, width, height: tall, fill: paint });
  group.append(face(front - TILT * depth, TILT * depth, `color-mix(in srgb, ${fill} 55%, white)`), face(front, height, fill));
  if (labelled) group.append(svg("text", { x: x + width / 2 + 4, y: front + height / 2 + 4 }, object.name));
  return group;
}

export function showTimeline({ attempts, flight, time }) {
  const flying = flight ? [{ ...flight, end: time, verdict: "flying", reason: "" }] : [];
  const ahead = attempts.some(({ start }) => start > time) ? SECONDS / 4 : 1;
  const last = Math.max(time + ahead, Math.min(time, ...attempts.map(({ start }) => start)) + SECONDS / 2);
  const first = Math.max(last - SECONDS, Math.min(time, ...[...attempts, ...flying].map(({ start }) => start)));
  const bars = [...attempts.filter(({ start }) => start !== flight?.start), ...flying].filter((a) => a.end >= first && a.start <= last);
  const skill = ({ step }) => step.slice(1, -1).split(" ")[0];
  const skills = [...new Set(bars.map(skill))].sort();
  const { width } = byId("timeline").getBoundingClientRect();
  const x = (t) => 80 + ((width - 95) * (Math.min(last, Math.max(first, t)) - first)) / (last - first);
  const bottom = ROW * Math.max(skills.length, 1);
  const ticks = [];
  for (let t = Math.ceil(first / 5) * 5; t <= last; t += 5) {
    ticks.push(svg("line", { x1: x(t), x2: x(t), y1: 0, y2: bottom }));
    ticks.push(svg("text", { x: x(t), y: bottom + 14, class: "faint", "text-anchor": "middle" }, `${t % 1000} s`));
  }
  const bar = (a) => {
    const box = { x: x(a.start), y: ROW * skills.indexOf(skill(a)) + 4, width: Math.max(2, x(a.end) - x(a.start) - 1), height: ROW - 8 };
    const title = svg("title", {}, [`${a.step} ${a.verdict}`, a.reason].filter(Boolean).join(": "));
    return svg("rect", { ...box, rx: 3, class: `${a.verdict} ${a.start > time ? "future" : ""}` }, title);
  };
  const names = skills.map((name, row) => svg("text", { x: 0, y: ROW * row + 15 }, name.slice(0, 11)));
  const now = svg("line", { x1: x(time), x2: x(time), y1: 0, y2: bottom, class: "now" });
  byId("timeline").setAttribute("height", bottom + 18);
  show("timeline", ...ticks, ...names, ...bars.map(bar), now);
  const keys = [["succeeded", "succeeded"], ["failed", "failed"], ["flying", "in flight"], ["lost", "not counted"]];
  show("legend", ...keys.map(([kind, text]) => html("span", { class: kind }, `■ ${text}`)));
}
