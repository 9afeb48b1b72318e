// The header and the notices. They say whether what is on show is the present, and what is not known.

import { byId, clock, duration, html, show } from "./dom.js";

const LONGEST_ANSWER = 2.5; // Seconds. The page asks at least once a second.

// `frame` is on show, unless it is null. `trouble` is why the last request gave no frame.
export function showStatus(link, player, frame, trouble) {
  const { source } = link;
  const isCutOff = link.broken || link.silence > LONGEST_ANSWER;
  const silence = source?.live && source.span ? source.silence + link.silence : 0;
  const isSilent = !isCutOff && silence > 1.5 + 2 / source?.rate;
  const follows = player.wanted === null;
  const [kind, text] = describe(link, frame, { isCutOff, isSilent, follows });
  byId("status").className = kind;
  show("status", text);

  const isStale = Boolean(source?.live) && follows && (isCutOff || isSilent);
  document.body.classList.toggle("stale", isStale);
  document.body.classList.toggle("blank", !frame);
  show("trees-heading", isStale ? "Under way when last heard" : "Under way");
  const notices = [
    isCutOff && link.broken && "The viewer has stopped; this is the last that was seen.",
    isCutOff && !link.broken && `The viewer has not answered for ${link.silence.toFixed(0)} s; this is the last that was seen.`,
    isSilent && `Nothing has come from the agent for ${silence.toFixed(0)} s. The robot may be doing anything.`,
    trouble,
    ...(source?.losses ?? []).map((loss) => `This recording is incomplete: ${loss}`),
    frame?.unknown,
    frame?.trouble,
  ];
  show("notice", ...notices.filter(Boolean).map((notice) => html("p", {}, notice)));

  const episode = frame && frame.source.episodes > 1 ? `episode ${frame.episode}, ` : "";
  show("clock", frame ? `${episode}cycle ${frame.number} · ${clock(frame.time)}` : "");
  show("play", player.playing || (follows && frame) ? "Freeze view" : "Play");
  show("speed", `${player.speed}×`);
  byId("now").hidden = !source?.live;
  byId("now").ariaDisabled = follows ? "true" : null;
}

function describe({ source, broken }, frame, { isCutOff, isSilent, follows }) {
  if (isCutOff) return ["wrong", broken ? "Disconnected" : "No answer"];
  if (!source) return ["", "Connecting"];
  if (!source.live) return ["", "A recording"];
  if (!frame) return ["", "No agent yet"];
  if (frame.episode < source.episodes) return ["past", "An earlier run"];
  if (!follows || frame.asked_for !== null) return ["past", `The past, ${duration(source.end - frame.position + source.silence)} ago`];
  return isSilent ? ["wrong", "The agent is silent"] : ["ending", "The present"];
}
