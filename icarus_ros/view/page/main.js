// Asks the server for one frame at a time, so a slow page simply sees fewer of them.

import { byId, show } from "./dom.js";
import { showAnswer, showPanels } from "./panels.js";
import { showScene, showTimeline } from "./pictures.js";

const PAUSE_MS = 100;
const slider = byId("slider");
let frame = null; // What is on show.
let wanted = null; // The index to show, or null for the newest.
let playing = false;
let question = "";

async function get(path, query) {
  try {
    return await (await fetch(`${path}?${new URLSearchParams(query)}`)).json();
  } catch {
    return { error: "The viewer has stopped; this is the last that was seen." };
  }
}

function notify(text) {
  byId("notice").hidden = !text;
  show("notice", text ?? "");
}

function draw() {
  showPanels(frame);
  showScene(frame);
  showTimeline(frame);
  show("clock", `cycle ${frame.number} · ${frame.time.toFixed(1)} s`);
}

async function answer() {
  if (!question || !frame) return;
  const reply = await get("why", { index: frame.index, question });
  showAnswer(reply.answer ?? reply.error);
}

async function refresh() {
  const reply = await get("frame", wanted === null ? {} : { index: wanted });
  notify(reply.error ?? reply.trouble);
  if (reply.span) [slider.min, slider.max] = reply.span;
  if (reply.error) return;
  if (frame === null && !reply.live) {
    wanted = Number(slider.min); // A recording opens at its start.
    frame = reply;
    return refresh();
  }
  frame = reply;
  if (wanted === null || playing) slider.value = frame.index;
  draw();
  await answer();
}

async function loop() {
  if (playing && wanted >= Number(slider.max)) playing = false;
  if (playing) wanted += 1;
  if (frame === null || frame.live || frame.index !== wanted) await refresh();
  if (frame) show("play", playing || wanted === null ? "Pause" : frame.live ? "Live" : "Play");
  setTimeout(loop, PAUSE_MS);
}

slider.addEventListener("input", () => {
  wanted = Number(slider.value);
});
byId("play").addEventListener("click", () => {
  if (frame?.live) wanted = wanted === null ? frame.index : null;
  else playing = !playing;
  if (playing && wanted >= Number(slider.max)) wanted = Number(slider.min);
});
byId("ask").addEventListener("submit", (event) => {
  event.preventDefault();
  question = byId("question").value;
  answer();
});
document.addEventListener("click", ({ target }) => {
  if (!target.matches(".literal")) return;
  byId("question").value = target.textContent;
  byId("ask").requestSubmit();
});
window.addEventListener("resize", () => frame && draw());
loop();
