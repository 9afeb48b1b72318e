// Where the time went, within the timeline's window.

import { duration, faint, html, row, show } from "./dom.js";
import { KINDS, swatch } from "./timeline.js";

const MOST_ROWS = 12;
const MOST_CAUSES = 3; // For one resource.

const table = (headings, rows) => {
  const head = html("thead", {}, html("tr", {}, ...headings.map((heading) => html("th", {}, heading))));
  return rows.length ? [html("table", {}, head, html("tbody", {}, ...rows))] : [];
};

export function showTotals({ from, to, resources, skills, idle }) {
  const share = (seconds) => `${((100 * seconds) / Math.max(to - from, 1e-9)).toFixed(0)}%`;
  show("totals-window", `in these ${duration(to - from)}`);
  show("resource-totals", ...longestWait(resources), ...table(["Resource", "Working", "Waiting"], resources.flatMap(resource)));

  const verdicts = (counts) => Object.keys(KINDS).flatMap((kind) => (counts[kind] ? [`${counts[kind]} ${KINDS[kind][1]}`] : [])).join(", ");
  const skill = ({ skill, verdicts: counts, seconds }) => row([html("code", {}, skill), faint(` ${verdicts(counts)}`)], duration(seconds), share(seconds));
  show("skill-totals", ...table(["Skill", "Time", "Share"], skills.map(skill)));

  const cause = ({ kind, cause, seconds }) => row([swatch(kind), cause], duration(seconds), share(seconds));
  show("idle-totals", ...table(["No action ran, because", "Time", "Share"], abridged(idle, MOST_ROWS).map(cause)));
}

function longestWait([first, second]) {
  if (!first?.waiting) return [];
  const isTie = second && duration(second.waiting) === duration(first.waiting);
  const who = isTie ? `${first.resource} and ${second.resource}` : first.resource;
  const why = isTie ? "" : ` Its longest cause: ${first.causes[0].cause}.`;
  return [html("p", {}, html("b", {}, who), ` waited most, for ${duration(first.waiting)}.${why}`)];
}

function resource({ resource, working, waiting, causes }) {
  const cause = ({ kind, cause, seconds }) => {
    const line = row([swatch(kind), cause], "", duration(seconds));
    line.className = "cause";
    return line;
  };
  return [row(html("b", {}, resource), duration(working), duration(waiting)), ...abridged(causes, MOST_CAUSES).map(cause)];
}

function abridged(causes, most) {
  if (causes.length <= most + 1) return causes;
  const rest = causes.slice(most);
  const seconds = rest.reduce((sum, each) => sum + each.seconds, 0);
  return [...causes.slice(0, most), { kind: "idle", cause: `${rest.length} other causes`, seconds }];
}
