// Where the time went, within the timeline's window.

import { duration, faint, html, row, show } from "./dom.js";
import { KINDS, swatch } from "./timeline.js";

const MOST_ROWS = 12;
const MOST_CAUSES = 3; // For one resource.

const table = (headings, rows) => {
  const head = html("thead", {}, html("tr", {}, ...headings.map((heading) => html("th", {}, heading))));
  return rows.length ? [html("table", {}, head, html("tbody", {}, ...rows))] : [];
};

// A cause with less than this share of the time is among the others.
const SLIGHT = 0.005;

export function showTotals({ from, to, resources, skills, idle }) {
  const share = (seconds) => `${((100 * seconds) / Math.max(to - from, 1e-9)).toFixed(0)}%`;
  const slight = SLIGHT * (to - from);
  show("totals-window", `in these ${duration(to - from)}`);
  show("resource-totals", ...longestWait(resources), ...table(["Resource", "Working", "Waiting"], resources.flatMap((each) => resource(each, slight))));

  const verdicts = (counts) => Object.keys(KINDS).flatMap((kind) => (counts[kind] ? [`${counts[kind]} ${KINDS[kind][1]}`] : [])).join(", ");
  const skill = ({ skill, verdicts: counts, seconds }) => row([html("code", {}, skill), faint(` ${verdicts(counts)}`)], duration(seconds), share(seconds));
  const isOverlapping = skills.reduce((sum, each) => sum + each.seconds, 0) > to - from + slight;
  const overlap = isOverlapping ? [html("p", {}, faint("Steps overlap, so the shares add up to over 100%."))] : [];
  show("skill-totals", ...table(["Skill", "Time", "Share"], skills.map(skill)), ...overlap);

  const cause = ({ kind, cause, seconds }) => row([swatch(kind), cause], duration(seconds), share(seconds));
  const known = abridged(idle.filter(({ kind }) => kind !== "unknown"), MOST_ROWS, slight);
  const unknown = idle.filter(({ kind }) => kind === "unknown");
  show("idle-totals", ...table(["No action ran, because", "Time", "Share"], known.map(cause)), ...table(["Not known, because", "Time", "Share"], unknown.map(cause)));
}

function longestWait([first, second]) {
  if (!first?.waiting) return [];
  const isTie = second && duration(second.waiting) === duration(first.waiting);
  const who = isTie ? `${first.resource} and ${second.resource}` : first.resource;
  const why = isTie ? "" : ` Of that, ${duration(first.causes[0].seconds)}: ${first.causes[0].cause}.`;
  return [html("p", {}, html("b", {}, who), ` waited most, for ${duration(first.waiting)}.${why}`)];
}

function resource({ resource, working, waiting, causes }, slight) {
  const cause = ({ kind, cause, seconds }) => {
    const line = row([swatch(kind), cause], "", duration(seconds));
    line.className = "cause";
    return line;
  };
  return [row(html("b", {}, resource), duration(working), duration(waiting)), ...abridged(causes, MOST_CAUSES, slight).map(cause)];
}

function abridged(causes, most, slight) {
  const listed = causes.filter(({ seconds }, place) => place < most && seconds >= slight);
  const rest = causes.slice(listed.length);
  if (rest.length < 2) return causes;
  const seconds = rest.reduce((sum, each) => sum + each.seconds, 0);
  return [...listed, { kind: "idle", cause: `${rest.length} other causes`, seconds }];
}
