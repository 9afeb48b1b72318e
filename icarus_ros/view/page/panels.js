// The lists and tables of one moment.

import { faint, html, number, show } from "./dom.js";

const literal = (text, kind = "") => html("button", { type: "button", class: `literal ${kind}`, "data-question": text }, text);
const row = (...cells) => html("tr", {}, ...cells.map((cell) => html("td", {}, ...[cell].flat())));
const item = (...children) => html("li", {}, ...children);

export function showPanels(frame) {
  showTask(frame);
  showTree(frame);
  showBeliefs(frame);
  showCandidates(frame);
  show("estimates", ...frame.estimates.flatMap(estimate));
}

// Each line keeps its indent when it wraps.
export function showAnswer(text) {
  const line = (words) => html("div", { class: `depth-${Math.min(6, words.search(/\S|$/) >> 1)}` }, words.trim());
  show("answer", ...(text ? text.split("\n").map(line) : []));
}

function showTask({ origin, task, goal }) {
  const line = ({ kind, text, reason, wrong, good }) =>
    kind === "task" ? html("p", { class: "code" }, goal.length && text.startsWith("Task: achieve") ? "" : text.replace("Task: ", ""))
      : html("p", {}, html("strong", { class: wrong ? "wrong" : good ? "ending" : "" }, text), kind === "ending" ? " " : ": ", reason);
  show("origin", origin);
  show("task", ...(task.length ? task.map(line) : [html("p", {}, "None has been given.")]));
  show("goal", ...goal.map(({ text, holds }) => item(literal(text, holds ? "holds" : "wanted"))));
}

function showTree({ tree, waits, idle }) {
  const steps = (texts, kind) => texts.map((text) => html("li", { class: kind }, text));
  const waiting = waits.some(({ step }) => step === tree.step);
  const current = tree.step ? [html("li", { class: "current" }, tree.step, faint(waiting ? "" : ` for ${tree.seconds.toFixed(1)} s`))] : [];
  show("skill", tree.cost === null ? tree.skill : `${tree.skill} ${tree.cost.toFixed(1)} s to come`);
  show("steps", ...steps(tree.done, "done"), ...current, ...steps(tree.later, "later"));
  show("waits", ...waits.map(({ step, seconds }) => item("Waiting in ", html("code", {}, step), ` for ${seconds.toFixed(1)} s`)));
  show("idle", idle && `Idle: ${idle}`);
}

function showBeliefs({ beliefs, other_beliefs: others, goal_reward: goal, reward }) {
  const amount = (pays) => html("span", { class: `pays ${pays > 0 ? "ending" : "wrong"}` }, pays ? String(+pays.toFixed(3)) : "");
  const belief = ({ text, pays, remembered }) => item(html("span", {}, literal(text), faint(remembered ? " remembered" : "")), amount(pays));
  show("reward", `pay ${+reward.toFixed(3)} in all`);
  show(
    "beliefs",
    ...(goal ? [item(html("span", {}, "The goal holds"), amount(goal))] : []),
    ...beliefs.map(belief),
    ...(others.count ? [item(faint(`and ${others.count} more`), amount(others.pays))] : []),
  );
}

function showCandidates({ candidates, after, cut, learner }) {
  const notes = [after && `once ${after} succeeds`, cut && `not proven best, as ${cut}`, learner && `${learner} is choosing, by values of its own`];
  const rows = candidates.map(({ skill, steps, change, during, cycles, value }) =>
    row([literal(skill), html("div", { class: "faint" }, steps.join(" "))], ...[change, during, cycles, value].map(number)),
  );
  show("outlook", notes.filter(Boolean).join("; "));
  show("candidates", ...(rows.length ? rows : [row(faint("None."), "", "", "", "")]));
}

function estimate({ skill, line, attempts, successes, p, p_interval, t, t_interval, p0, t0, features }) {
  const within = (value, [low, high], more) => [value.toFixed(2), html("span", { class: "faint interval" }, ` (${low.toFixed(2)} to ${high.toFixed(2)})`), html("div", { class: "faint" }, more)];
  const effect = ({ feature, log_odds, log_odds_interval, seconds, seconds_interval }) =>
    row([faint("each unit of "), html("code", {}, feature)], within(log_odds, log_odds_interval, "added to the log-odds"), within(seconds, seconds_interval, "added"));
  const name = [html("code", {}, skill), faint(line ? ` by line ${line}` : ""), html("div", { class: "faint" }, `${successes} of ${attempts} succeeded`)];
  return [row(name, within(p, p_interval, `first guess ${number(p0)}`), within(t, t_interval, `first guess ${number(t0)}`)), ...features.map(effect)];
}
