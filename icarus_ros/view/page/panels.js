// The lists and tables.

import { html, number, show } from "./dom.js";

const literal = (text, kind = "") => html("button", { type: "button", class: `literal ${kind}` }, text);
const faint = (text) => html("span", { class: "faint" }, text);
const row = (...cells) => html("tr", {}, ...cells.map((cell) => html("td", {}, ...[cell].flat())));

export function showPanels(frame) {
  show("origin", frame.origin);
  show("task", frame.goal.length ? "" : frame.task || "None.");
  show("goal", ...frame.goal.map(({ text, holds }) => literal(text, holds ? "holds" : "wanted")));
  showTree(frame);
  showBeliefs(frame);
  showCandidates(frame);
  show("percepts", ...frame.objects.map(percept));
  show("estimates", ...frame.estimates.map(estimate));
}

// Each line keeps its indent when it wraps.
export function showAnswer(text) {
  const lines = text.split("\n").map((line) => {
    const node = html("div", {}, line.trim());
    node.style.setProperty("--indent", `${line.search(/\S|$/)}ch`);
    return node;
  });
  show("answer", ...lines);
}

function showTree({ tree, idle }) {
  const steps = (texts, kind) => texts.map((text) => html("li", { class: kind }, text));
  show("skill", tree.cost === null ? tree.skill : `${tree.skill} ${number(tree.cost)} s to come`);
  show("steps", ...steps(tree.done, "done"), ...steps(tree.step ? [tree.step] : [], "current"), ...steps(tree.later, "later"));
  show("idle", idle && `Idle: ${idle}`);
}

function showBeliefs(frame) {
  const amount = (pays) => html("span", { class: pays > 0 ? "gain" : "loss" }, pays ? number(pays) : "");
  const rest = frame.beliefs_left_out ? [html("li", {}, faint(`and ${frame.beliefs_left_out} more`))] : [];
  show("reward", `pay ${number(frame.reward)} in all`);
  show("beliefs", ...frame.beliefs.map(({ text, pays }) => html("li", {}, literal(text), amount(pays))), ...rest);
}

function showCandidates({ candidates, foreseen, cut, learner }) {
  const notes = [
    foreseen && "once the step in flight succeeds",
    cut && `not proven best, as ${cut}`,
    learner !== "icarus4" && `${learner} is choosing`,
  ];
  const rows = candidates.map((candidate) =>
    row(
      [literal(candidate.skill), html("div", { class: "faint" }, candidate.steps.join(" "))],
      ...["C", "B", "d", "A"].map((letter) => number(candidate[letter])),
    ),
  );
  show("outlook", notes.filter(Boolean).join("; "));
  show("candidates", ...(rows.length ? rows : [row(faint("None."), "", "", "", "")]));
}

function percept({ kind, name, attributes, unseen }) {
  const words = Object.entries(attributes).flatMap(([key, value]) => [key, number(value)]);
  return html("li", { class: unseen ? "unseen" : "" }, `(${[kind, name, ...words].join(" ")})${unseen && ` ; ${unseen}`}`);
}

function estimate({ skill, attempts, p, t, p0, t0 }) {
  const learned = (value, guess) => [value.toFixed(2), faint(` from ${number(guess)}`)];
  return row(html("code", {}, skill), String(attempts), learned(p, p0), learned(t, t0));
}
