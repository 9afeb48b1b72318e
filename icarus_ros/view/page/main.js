// Asks the viewer for one cycle at a time, so a slow page simply sees fewer of them.

import { showBeliefs } from "./beliefs.js";
import { byId } from "./dom.js";
import { mendFocus } from "./keyboard.js";
import { Link } from "./link.js";
import { showAnswer, showCandidates, showEstimates } from "./panels.js";
import { Player } from "./player.js";
import { showScene } from "./scene.js";
import { showStatus } from "./status.js";
import { showStory } from "./story.js";
import { showTask } from "./task.js";
import { TimelineControls } from "./timeline_controls.js";

const PAUSE_MS = 80;
const RECHECK_MS = 1000;
const STATUS_MS = 250;
const NOTE_MS = 8000;
const link = new Link();
const player = new Player();
const timeline = new TimelineControls(link, (position) => goTo({ position }));
const slider = byId("slider");
let frame = null; // What is on show.
let story = null;
let page = null; // Of the story, or null for the one that has the moment.
let trouble = { text: "", until: 0 }; // Why a cycle could not be shown.
let drawn = ""; // What the last refresh was asked for.
let drawnAt = 0;

// All is drawn at once, and only if it is all of one cycle.
async function refresh() {
  const { wanted, question } = player;
  const reply = await link.get("frame", { ...wanted, search: byId("search").value });
  if (!reply) return;
  if (frame && frame.source.id !== reply.source.id) frame = null;
  if (reply.error) return doWithout(reply, wanted);
  if (wanted === null && !reply.source.live) {
    if (player.wanted === null) player.goTo({ index: 0 });
    return refresh();
  }
  const [asked, events] = await Promise.all([
    question ? link.get("why", { index: reply.index, question }) : reply,
    link.get("story", { index: reply.index, only: byId("only").value, page }),
  ]);
  if ([asked, events].some((each) => each?.source.id !== reply.source.id)) return;

  if (wanted && wanted === player.wanted && !player.playing) player.holdAt(reply);
  if (trouble.until === Infinity) trouble = { text: "", until: 0 };
  frame = { ...reply, asked_for: wanted };
  story = events;
  draw(question && [...toldOf(question), asked.answer ?? asked.error].join("\n"));
}

function draw(answer) {
  drawStatus(); // The panels have their sizes only once they are on show.
  [slider.min, slider.max] = frame.source.span;
  if (!slider.matches(":active") && player.wanted?.index === undefined) slider.value = frame.index;
  showTask(frame);
  showBeliefs(frame);
  showCandidates(frame);
  showEstimates(frame);
  showScene(frame);
  showStory(story, frame);
  showAnswer(answer);
  timeline.follow(frame, player.playing || player.wanted === null);
}

// A cycle that is on show stays there after a live viewer has forgotten it. Otherwise the page leaves it.
function doWithout({ error, absent }, wanted) {
  trouble = { text: error, until: absent ? performance.now() + NOTE_MS : Infinity };
  if (!absent) frame = null;
  else if (wanted === player.wanted && frame && frame.asked_for !== null) player.holdAt(frame);
  else if (wanted === player.wanted) player.goTo(null);
}

// What this cycle's story says on the subject of a question. So a link to a failure has the failure.
function toldOf(question) {
  const events = frame.events.filter((event) => event.question === question);
  return events.map(({ text, reason }) => [text, reason].filter(Boolean).join(": "));
}

function drawStatus() {
  showStatus(link, player, frame, performance.now() < trouble.until ? trouble.text : "");
}

async function loop() {
  if (link.source) player.tick(link.source);
  if (player.playing) page = null;
  const asked = JSON.stringify([player.wanted, player.question, page, byId("only").value, byId("search").value, byId("details").open, innerWidth]);
  const overdue = performance.now() - drawnAt > RECHECK_MS;
  try {
    if (asked !== drawn || player.wanted === null || overdue) {
      drawn = asked;
      if (overdue) drawnAt = performance.now();
      await refresh();
      const isSettled = frame && (player.wanted === null || player.wanted.number === frame.number);
      if (isSettled || (frame && player.playing && overdue)) player.writeAddress(frame);
    }
    drawStatus();
    mendFocus();
  } finally {
    setTimeout(loop, PAUSE_MS);
  }
}

function ask(question) {
  player.question = question;
  byId("question").value = question;
}

function goTo(wanted) {
  if (frame) player.goTo(wanted);
  page = null;
}

function readAddress() {
  player.readAddress();
  ask(player.question);
}

function step(cycles) {
  const [first, last] = frame.source.span;
  goTo({ index: Math.min(Math.max(first, (player.wanted?.index ?? frame.index) + cycles), last) });
}

const clicks = {
  back: () => step(-1),
  forward: () => step(1),
  play: () => player.toggle(frame),
  speed: () => player.nextSpeed(),
  now: () => goTo(null),
  earlier: () => (page = Math.max(0, story.page - 1)),
  later: () => (page = story.page + 1),
  close: () => ask(""),
};

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button || !frame) return;
  if (button.dataset.event) {
    const event = story.events[button.dataset.event];
    if (event.index < frame.source.span[0]) return;
    goTo({ index: event.index });
    ask(event.question);
  } else if (button.dataset.question) ask(button.dataset.question);
  else clicks[button.id]?.();
});
document.addEventListener("keydown", ({ key, target }) => {
  if (key === "Escape" && target !== byId("search")) ask("");
});
byId("ask").addEventListener("submit", (event) => {
  event.preventDefault();
  ask(byId("question").value.trim());
});
byId("only").addEventListener("change", () => (page = null));
slider.addEventListener("input", () => goTo({ index: Number(slider.value) }));
window.addEventListener("hashchange", readAddress);
// The status has a timer of its own, since a stalled link holds up the loop.
setInterval(drawStatus, STATUS_MS);
readAddress();
loop();
