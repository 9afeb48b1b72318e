// The list of what happened, and the marks over the slider.

import { byId, clock, faint, html, show, svg } from "./dom.js";

let followed = null; // The event that the list was last scrolled to.

export function showStory({ events, page, pages, marks }, frame) {
  const [first, last] = frame.source.span;
  const current = events.findLastIndex(({ index }) => index <= frame.index);
  const items = events.map(({ index, time, kind, text, reason, wrong, good }, position) => {
    const classes = [kind === "episode" && "heading", kind === "gap" && "past", wrong && "wrong", good && "ending", index > frame.index && "future"];
    const attributes = { type: "button", "data-event": position, class: classes.filter(Boolean).join(" ") };
    if (position === current) attributes["aria-current"] = "step";
    const gone = index < first ? [faint(" (too long ago to show)")] : [];
    const words = html("span", {}, text, ...gone, html("small", {}, reason));
    return html("li", {}, html("button", attributes, html("time", {}, clock(time)), words));
  });
  show("story", ...items);
  byId("pages").hidden = pages < 2;
  show("page", `${page + 1} of ${pages}`);
  follow(JSON.stringify([page, current, events[current]?.index]));
  const mark = ([index, sort]) => {
    const x = `${(100 * (index - first)) / Math.max(1, last - first)}%`;
    return svg("line", { x1: x, x2: x, y1: sort === "episode" ? 0 : 4, y2: 12, class: sort });
  };
  show("marks", ...marks.map(mark));
}

// Scrolls the list alone, and only when the moment has come to another event.
function follow(event) {
  const list = byId("story");
  const item = list.querySelector("[aria-current]");
  if (event === followed || !item) return;
  followed = event;
  const below = item.offsetTop + item.offsetHeight - list.scrollTop - list.clientHeight;
  if (item.offsetTop < list.scrollTop || below > 0) list.scrollTop = item.offsetTop - list.clientHeight / 2;
}
