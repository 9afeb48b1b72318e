// The tables of one moment, and the answer to a question about it.

import { byId, faint, html, literal, number, row, show } from "./dom.js";

// Each line keeps its indent when it wraps.
export function showAnswer(text) {
  const line = (words) => html("div", { class: `depth-${Math.min(6, words.search(/\S|$/) >> 1)}` }, words.trim());
  show("answer", ...(text ? text.split("\n").map(line) : []));
  byId("close").hidden = !text;
}

export function showCandidates({ candidates, after, cut, learner }) {
  const notes = [after && `once ${after} succeeds`, cut && `not proven best, as ${cut}`, learner && `${learner} is choosing, by values of its own`];
  show("outlook", notes.filter(Boolean).join("; "));
  show("candidates", ...(candidates.length ? candidates.map(candidate) : [row(faint("None."), "", "", "", "")]));
}

function candidate({ skill, role, steps, change, during, cycles, value }) {
  const isWeighed = value !== undefined;
  const details = html("div", { class: "faint" }, isWeighed ? steps.join(" ") : "not weighed in this cycle");
  const figures = [change, during, cycles, value].map((figure) => (isWeighed ? number(figure) : ""));
  const line = row([literal(skill), html("span", { class: "role" }, role), details], ...figures);
  line.className = role ? "winner" : "";
  return line;
}

export function showEstimates({ estimates }) {
  show("estimates", ...(estimates ? estimates.flatMap(estimate) : [row(faint("Not known for this cycle."), "", "")]));
}

function estimate({ skill, line, attempts, successes, p, p_interval, t, t_interval, p0, t0, features, lags }) {
  const within = (value, [low, high], more) => [value.toFixed(2), html("span", { class: "faint interval" }, ` (${low.toFixed(2)} to ${high.toFixed(2)})`), html("div", { class: "faint" }, more)];
  const effect = ({ feature, log_odds, log_odds_interval, seconds, seconds_interval }) =>
    row([faint("each unit of "), html("code", {}, feature), faint(lags ? ", before this cycle's verdict" : "")], within(log_odds, log_odds_interval, "added to the log-odds"), within(seconds, seconds_interval, "added"));
  const name = [html("code", {}, skill), faint(line ? ` by line ${line}` : ""), html("div", { class: "faint" }, `${successes} of ${attempts} succeeded`)];
  return [row(name, within(p, p_interval, `first guess ${number(p0)}`), within(t, t_interval, `first guess ${number(t0)}`)), ...features.map(effect)];
}
