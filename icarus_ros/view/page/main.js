// Asks the server for one frame at a time, so a slow page simply sees fewer of them.

import { byId, clock, html, show } from "./dom.js";
import { mendFocus } from "./keyboard.js";
import { showAnswer, showPanels } from "./panels.js";
import { Player } from "./player.js";
import { showScene } from "./scene.js";
import { showStory } from "./story.js";

const PAUSE_MS = 80;
const RECHECK_MS = 1000;
const player = new Player();
const slider = byId("slider");
let frame = null; // What is on show.
let story = null;
let page = null; // Of the story, or null for the one that has the moment.
let clicked = null; // An event whose reason leads the answer.
let drawn = ""; // What the last refresh was asked for.
let drawnAt = 0;

async function get(path, query) {
  const given = Object.entries(query).filter(([, value]) => value !== null);
  try {
    return await (await fetch(`${path}?${new URLSearchParams(given)}`)).json();
  } catch {
    return { error: "The viewer has stopped; this is the last that was seen." };
  }
}

function showStatus({ error, source }) {
  const silent = source?.span && source.silence > 1.5 + 2 / (frame?.rate ?? 1);
  const past = frame && source?.span && `${((source.span[1] - frame.index) / frame.rate).toFixed(0)} s ago`;
  const [kind, text] = !source ? ["wrong", "Disconnected"]
    : !source.live ? ["", "A recording"]
    : error ? ["", "No agent yet"]
    : player.index !== null ? ["past", `The past, ${past}`]
    : silent ? ["wrong", "The agent is silent"]
    : ["ending", "The present"];
  byId("status").className = kind;
  show("status", text);
  const notices = [
    error,
    silent && `Nothing has come from the agent for ${source.silence.toFixed(0)} s. The robot may be doing anything.`,
    ...(source?.losses ?? []).map((loss) => `This recording is incomplete: ${loss}`),
    frame?.trouble,
  ];
  show("notice", ...notices.filter(Boolean).map((notice) => html("p", {}, notice)));
  show("play", player.playing || (player.index === null && frame) ? "Freeze view" : "Play");
  show("speed", `${player.speed}×`);
  byId("now").hidden = !source?.live || player.index === null;
}

async function answer() {
  const asked = player.question && (await get("why", { index: frame.index, question: player.question }));
  const told = clicked?.index === frame.index && [clicked.text, clicked.reason].filter(Boolean).join(": ");
  const text = [told, asked && (asked.answer ?? asked.error)].filter(Boolean).join("\n");
  byId("close").hidden = !text;
  return text;
}

async function refresh() {
  const wanted = player.index;
  const reply = await get("frame", { index: wanted === null ? null : Math.floor(wanted) });
  if (reply.source && player.meet(reply.source)) return refresh();
  if (!reply.error) {
    frame = reply;
    // The server gives the nearest moment that it has.
    if (wanted !== null && wanted === player.index && Math.floor(wanted) !== frame.index) player.index = frame.index;
    const [text, events] = await Promise.all([answer(), get("story", { index: frame.index, only: byId("only").value, page })]);
    story = events.error ? story : events;
    [slider.min, slider.max] = frame.source.span;
    if (!slider.matches(":active")) slider.value = frame.index;
    show("clock", `cycle ${frame.index + 1} · ${clock(frame.time)}`);
    showPanels(frame);
    showScene(frame);
    if (story) showStory(story, frame);
    showAnswer(text);
  }
  showStatus(reply);
  mendFocus();
}

async function loop() {
  player.tick(frame?.rate);
  const asked = JSON.stringify([player.index, player.question, player.playing, player.speed, clicked, page, byId("only").value, innerWidth]);
  const overdue = performance.now() - drawnAt > RECHECK_MS;
  try {
    if (!player.playing || overdue) player.writeAddress();
    if (asked !== drawn || player.index === null || overdue) {
      [drawn, drawnAt] = [asked, overdue ? performance.now() : drawnAt];
      await refresh();
    }
  } finally {
    setTimeout(loop, PAUSE_MS);
  }
}

function ask(question) {
  player.question = byId("question").value = question;
}

function goTo(index) {
  if (frame) player.goTo(index === null ? null : Math.max(0, index));
  page = null;
}

function readAddress() {
  player.readAddress();
  ask(player.question);
}

const step = (cycles) => () => goTo(Math.floor(player.index ?? frame?.index) + cycles);
const clicks = {
  back: step(-1),
  forward: step(1),
  play: () => player.toggle(frame?.index ?? null),
  speed: () => player.nextSpeed(),
  now: () => goTo(null),
  earlier: () => (page = Math.max(0, story.page - 1)),
  later: () => (page = story.page + 1),
  close() {
    clicked = null;
    ask("");
  },
};

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  if (button.dataset.event) {
    clicked = story.events[button.dataset.event];
    if (clicked.index < frame.source.span[0]) return;
    player.goTo(clicked.index);
    ask(clicked.question);
  } else if (button.dataset.question) {
    clicked = null;
    ask(button.dataset.question);
  } else clicks[button.id]?.();
});
byId("ask").addEventListener("submit", (event) => {
  event.preventDefault();
  ask(byId("question").value.trim());
});
byId("only").addEventListener("change", () => (page = null));
slider.addEventListener("input", () => goTo(Number(slider.value)));
window.addEventListener("hashchange", readAddress);
readAddress();
loop();
