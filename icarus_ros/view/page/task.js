// The task of one moment, with its queue, its trees and their guards.

import { duration, faint, html, item, literal, show } from "./dom.js";

const GUARD_STATES = { holds: "holds", false: "wanted wrong", unknown: "wanted past", unused: "" };
const MOST_GOALS = 40;

export function showTask(frame) {
  show("origin", frame.origin);
  show("task", ...taskLines(frame));
  showGoal(frame.goal);
  show("queue", ...queueLines(frame.queue));
  show("trees", ...(frame.trees.length ? frame.trees.flatMap(tree) : [html("p", { class: "faint" }, "Nothing.")]));
  show("idle", frame.idle && `Idle: ${frame.idle}`);
  show("guards", ...guardLines(frame.guards));
}

function taskLines({ has_task: hasTask, task_text: known, task: events, goal }) {
  const paragraph = (...children) => html("p", {}, ...children);
  const given = events.find(({ kind }) => kind === "task");
  const text = known || given?.text.replace("Task: ", "");
  const lines = [];
  if (hasTask && !text) lines.push(paragraph("A task is running, but which is not known yet."));
  if (hasTask && text && !(goal.length && text.startsWith("achieve"))) lines.push(html("p", { class: "code" }, text));
  if (!hasTask && given) lines.push(paragraph(faint("None now. The last was to "), html("code", {}, text)));
  if (!hasTask && !given) {
    const isUnknown = events.some(({ kind }) => kind === "gap");
    lines.push(paragraph(isUnknown ? "None now. Cycles are missing, so the last one is not known." : "None has been given."));
  }
  for (const { kind, text, reason, wrong, good } of events.filter(({ kind }) => kind === "ending" || kind === "invalid")) {
    lines.push(paragraph(html("strong", { class: wrong ? "wrong" : good ? "ending" : "" }, text), kind === "ending" ? " " : ": ", reason));
  }
  return lines;
}

// Of a large goal, the parts that are still wanted come first.
function showGoal(goal) {
  const isLarge = goal.length > MOST_GOALS;
  const listed = isLarge ? goal.toSorted((a, b) => a.holds - b.holds).slice(0, MOST_GOALS) : goal;
  const rest = isLarge ? [item(faint(`and ${goal.length - MOST_GOALS} more; ${goal.filter(({ holds }) => holds).length} of all hold`))] : [];
  show("goal", ...listed.map(({ text, holds }) => item(literal(text, holds ? "holds" : "wanted"))), ...rest);
}

function queueLines(queue) {
  if (!queue?.count) return [];
  const line = ({ text, priority, suspended }) => {
    const notes = [priority && `priority ${priority}`, suspended && "suspended"].filter(Boolean);
    return item(html("code", {}, text), faint(notes.length ? ` ${notes.join(", ")}` : ""));
  };
  const rest = queue.count > queue.tasks.length ? [item(faint(`and ${queue.count - queue.tasks.length} more`))] : [];
  const reason = html("p", { class: "past" }, ...(queue.reason ? [`The first is ${queue.reason}`] : []));
  return [html("h2", {}, "Queue ", html("small", {}, "the next one first")), html("ol", {}, ...queue.tasks.map(line), ...rest), reason];
}

function tree({ skill, cost, done, steps, later, waits, unlisted_done: earlier, unlisted_later: further }) {
  const reasons = new Map(waits);
  const more = (count, words) => (count ? [item(faint(`${count} ${words}`))] : []);
  const lines = [
    ...more(earlier, "earlier steps"),
    ...done.map((text) => html("li", { class: "done" }, text)),
    ...steps.map(({ text, seconds }) => html("li", { class: "current" }, text, faint(seconds === null ? "" : ` for ${duration(seconds)}`))),
    ...later.map((text) => html("li", { class: "later" }, text, ...(reasons.has(text) ? [html("small", {}, reasons.get(text))] : []))),
    ...more(further, "more steps"),
  ];
  const title = skill ? html("code", { class: "skill" }, cost === null ? skill : `${skill} ${cost.toFixed(1)} s to come`) : faint("Left from an earlier tree or task");
  return [html("div", {}, title), html("ol", { class: "steps" }, ...lines)];
}

function guardLines(guards) {
  if (!guards?.length) return [];
  const line = ({ text, state, reason }) => {
    const note = state === "unused" ? "no step that is due has this guard" : reason;
    const isOneLiteral = !text.includes(") (");
    const words = isOneLiteral ? literal(text, GUARD_STATES[state]) : html("code", { class: GUARD_STATES[state] }, text);
    return item(words, html("small", {}, note));
  };
  return [html("h2", {}, "Guards"), html("ul", {}, ...guards.map(line))];
}
