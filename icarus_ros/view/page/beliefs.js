// The beliefs and the quantities of one moment. The viewer has searched and ordered them.

import { duration, faint, html, item, literal, show } from "./dom.js";

const amount = (pays) => html("span", { class: `pays ${pays > 0 ? "ending" : "wrong"}` }, pays ? String(+pays.toFixed(3)) : "");
const group = (title, lines) => (lines.length ? [html("li", { class: "group" }, title), ...lines] : []);

export function showBeliefs(frame) {
  const { beliefs, other_beliefs: others, goal_reward: goalReward, quantities, other_quantities: otherQuantities } = frame;
  const changed = beliefs.filter(({ change }) => change).map(belief);
  const steady = beliefs.filter(({ change }) => !change).map(belief);
  if (others.count) steady.push(item(faint(`and ${others.count} more: search for them`), amount(others.pays)));
  const values = quantities.map(({ text, value }) => html("li", { class: "quantity" }, literal(text), html("b", {}, value)));
  if (otherQuantities) values.push(item(faint(`and ${otherQuantities} more: search for them`)));
  const lines = [
    ...(goalReward ? [item(html("span", {}, "The goal holds"), amount(goalReward))] : []),
    ...group("Changed last", changed),
    ...group("Quantities", values),
    ...(changed.length || values.length ? group("Unchanged", steady) : steady),
  ];
  show("reward", `pay ${+frame.reward.toFixed(3)} in all`);
  show("beliefs", ...(lines.length ? lines : [item(faint("None."))]));
}

function belief({ text, change, pays, remembered }) {
  const kind = !change ? "" : change.lost ? "lost" : "gained";
  const notes = change ? [html("small", {}, whenChanged(change))] : [];
  return item(html("span", {}, literal(text, kind), faint(remembered ? " remembered" : ""), ...notes), amount(pays));
}

function whenChanged({ lost, ago, during }) {
  const when = ago ? `${duration(ago)} ago` : "in this cycle";
  return `${lost ? "lost" : "gained"} ${when}${during.length ? `, during ${during.join(" and ")}` : ""}`;
}
