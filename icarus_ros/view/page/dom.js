// Builds elements. Text from the agent only ever becomes text nodes, never markup.

const SVG = "http://www.w3.org/2000/svg";

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes, ...children) => fill(document.createElementNS(SVG, tag), attributes, children);
export const byId = (id) => document.getElementById(id);
export const faint = (text) => html("span", { class: "faint" }, text);
export const number = (value) => (typeof value === "number" ? String(+value.toPrecision(4)) : String(value));
// A simulation's clock starts near 0, and a robot's is the calendar's.
export const clock = (time) =>
  time < 1e9 ? `${time.toFixed(1)} s` : new Date(1000 * time).toLocaleTimeString("en-GB", { hour: "2-digit", minute: "2-digit", second: "2-digit", fractionalSecondDigits: 1 });

export const item = (...children) => html("li", {}, ...children);
export const row = (...cells) => html("tr", {}, ...cells.map((cell) => html("td", {}, ...[cell].flat())));
// A click on it asks "why not?".
export const literal = (text, kind = "") => html("button", { type: "button", class: `literal ${kind}`, "data-question": text }, text);

export function duration(seconds) {
  if (seconds < 120) return `${seconds.toFixed(1)} s`;
  const minutes = Math.round(seconds / 60);
  return seconds < 7200 ? `${(seconds / 60).toFixed(1)} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

// Changes only what differs, so that a click, a selection and the focus survive the next frame.
export function show(id, ...children) {
  const fresh = byId(id).cloneNode(false);
  fresh.append(...children);
  update(byId(id), fresh);
}

function update(node, fresh) {
  const wanted = [...fresh.childNodes];
  while (node.childNodes.length > wanted.length) node.lastChild.remove();
  wanted.forEach((child, position) => {
    const old = node.childNodes[position];
    if (!old) return node.append(child);
    if (old.nodeName !== child.nodeName) return old.replaceWith(child);
    if (old.nodeType === Node.TEXT_NODE) return old.data === child.data || (old.data = child.data);
    for (const { name } of [...old.attributes]) if (name !== "tabindex" && !child.hasAttribute(name)) old.removeAttribute(name);
    for (const { name, value } of child.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    update(old, child);
  });
}
