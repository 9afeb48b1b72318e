// Which window of the timeline is on show, and what the pointer and the keys do there.

import { byId, show } from "./dom.js";
import { describeBar, KINDS, Layout, showCursor, showTimeline, timeAt } from "./timeline.js";
import { showTotals } from "./totals.js";

const SHORTEST = 1; // Seconds in a window.
const ZOOM = 3;
const LIVE_MS = 500; // A live timeline is asked for anew so often.
const DRAG = 5; // Pixels by which the pointer must move, for that to be no click.
const HINT = "Click to go to a moment. To zoom, drag across a part, or use + and −.";

export class TimelineControls {
  #link;
  #goTo;
  #window = null; // Its first and last position, or null for all.
  #frame = null;
  #layout = null; // Of what is drawn.
  #lane = 1; // The one that the keys move in.
  #target = null; // The position that the keys have last asked for.
  #pointer = null; // Where it is, while it is over the picture.
  #pressedAt = null;
  #asked = { key: "", at: 0, pending: false };

  // `goTo` is given the position of a click.
  constructor(link, goTo) {
    this.#link = link;
    this.#goTo = goTo;
    const picture = byId("timeline");
    const actions = {
      "zoom-all": () => this.#setWindow(null),
      "zoom-in": () => this.#zoom(1 / ZOOM),
      "zoom-out": () => this.#zoom(ZOOM),
      "pan-back": () => this.#pan(-0.5),
      "pan-on": () => this.#pan(0.5),
    };
    byId("zoom").addEventListener("click", ({ target }) => this.#layout && actions[target.id]?.());
    picture.addEventListener("keydown", (event) => this.#press(event));
    picture.addEventListener("pointerdown", (event) => {
      this.#pressedAt = this.#placeOf(event);
      picture.setPointerCapture(event.pointerId);
    });
    picture.addEventListener("pointermove", (event) => this.#point(event.pointerType === "touch" ? null : this.#placeOf(event)));
    picture.addEventListener("pointerleave", () => this.#point(null));
    picture.addEventListener("pointercancel", () => (this.#pressedAt = null));
    picture.addEventListener("pointerup", (event) => this.#release(this.#placeOf(event)));
    picture.addEventListener("wheel", (event) => this.#turn(event), { passive: false });
  }

  // The window keeps the moment in view, unless the user has left it behind while it `isMoving`.
  follow(frame, isMoving) {
    const before = this.#frame;
    this.#frame = frame;
    if (before?.source.id !== frame.source.id) {
      this.#window = null;
      this.#layout = null;
      for (const id of ["timeline", "legend", "resource-totals", "skill-totals", "idle-totals"]) show(id);
    }
    if (before?.position !== frame.position) this.#target = null;
    const hasLeft = before && before.position !== frame.position && !this.#isInWindow(frame.position);
    if (hasLeft && (!isMoving || this.#isInWindow(before.position))) {
      const length = this.#window[1] - this.#window[0];
      this.#window = this.#fitted(frame.position - length / 4, length);
    }
    this.#drawMoment();
    this.#fetch();
  }

  #isInWindow(position) {
    return !this.#window || (this.#window[0] <= position && position <= this.#window[1]);
  }

  // A window that lies within what there is, or null if it would have all.
  #fitted(from, length) {
    const first = this.#layout?.data.whole[0] ?? 0;
    const last = this.#frame.source.end;
    if (length >= last - first) return null;
    const start = Math.min(Math.max(from, first), last - length);
    return [start, start + length];
  }

  get #shown() {
    return this.#window ?? this.#layout.data.whole;
  }

  #setWindow(window) {
    this.#window = window;
    this.#fetch();
  }

  // The position `around` stays where it is. By default that is the moment on show, or else the middle.
  #zoom(factor, around = null) {
    const [from, to] = this.#shown;
    const { position } = this.#frame;
    const fixed = around ?? (this.#isInWindow(position) ? position : (from + to) / 2);
    const length = Math.max(SHORTEST, factor * (to - from));
    this.#setWindow(this.#fitted(fixed - (length * (fixed - from)) / (to - from), length));
  }

  #pan(windows) {
    const [from, to] = this.#shown;
    this.#setWindow(this.#fitted(from + windows * (to - from), to - from));
  }

  // One request at a time. What was wanted meanwhile is asked for next.
  async #fetch() {
    const { id, end } = this.#frame.source;
    const key = JSON.stringify([id, this.#window, innerWidth]);
    const isOutdated = end !== this.#layout?.data.whole[1] && performance.now() - this.#asked.at > LIVE_MS;
    if (this.#asked.pending || (key === this.#asked.key && !isOutdated)) return;
    this.#asked = { key, at: performance.now(), pending: true };
    const data = await this.#link.get("timeline", { from: this.#window?.[0], to: this.#window?.[1] });
    this.#asked.pending = false;
    if (data?.source.id !== this.#frame.source.id) {
      this.#asked.key = "";
      return;
    }
    this.#layout = new Layout(data);
    this.#draw();
    showTotals(data);
    this.#fetch();
  }

  #draw() {
    this.#lane = Math.max(0, Math.min(this.#lane, this.#layout.data.lanes.length - 1));
    showTimeline(this.#layout, this.#lane);
    this.#drawMoment();
  }

  // The caption tells of the bar under the pointer, or else of the chosen lane's at the moment on show.
  #drawMoment() {
    const layout = this.#layout;
    if (!layout) return;
    showCursor(layout, this.#frame.position);
    const pointer = this.#pointer;
    const isInUse = document.activeElement === byId("timeline");
    if (pointer) show("caption", this.#describe(layout.laneAt(pointer.y), layout.positionAt(pointer.x)));
    else show("caption", isInUse ? this.#describe(this.#lane, this.#target ?? this.#frame.position) : HINT);
  }

  #describe(place, position) {
    const { data } = this.#layout;
    const lane = data.lanes[place];
    if (!lane || position < data.from || position > data.to) return HINT;
    const covers = ({ from, to }) => from <= position + 1e-6 && position + 1e-6 < (to ?? Infinity);
    if (lane.shares) return describeShares(lane, position, data);
    const bar = lane.bars.findLast(covers);
    if (bar) return describeBar(bar, lane, data);
    const gap = data.gaps.flatMap(({ bars }) => bars ?? []).find(covers);
    return gap ? describeBar(gap, { name: "" }, data) : `${lane.name}: nothing was running or due here at ${timeAt(position, data)}.`;
  }

  #placeOf({ clientX, clientY }) {
    const { left, top } = byId("timeline").getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }

  #point(place) {
    this.#pointer = place;
    this.#drawMoment();
  }

  #release(place) {
    const pressedAt = this.#pressedAt;
    this.#pressedAt = null;
    if (!pressedAt || !this.#layout) return;
    const [from, to] = [pressedAt.x, place.x].sort((a, b) => a - b).map(this.#layout.positionAt);
    if (Math.abs(place.x - pressedAt.x) > DRAG) return this.#setWindow(this.#fitted(from, Math.max(SHORTEST, to - from)));
    this.#lane = this.#layout.laneAt(place.y);
    if (place.x >= this.#layout.left) this.#goTo(to);
    this.#draw();
  }

  // A plain wheel scrolls the page. A pinch on a touchpad comes with the control key.
  #turn(event) {
    if (!event.ctrlKey || !this.#layout) return;
    event.preventDefault();
    this.#zoom(Math.exp(Math.sign(event.deltaY) * 0.25), this.#layout.positionAt(this.#placeOf(event).x));
  }

  #press(event) {
    const chooseLane = (step) => () => {
      this.#lane += step;
      this.#draw();
    };
    const action = {
      ArrowUp: chooseLane(-1),
      ArrowDown: chooseLane(1),
      ArrowLeft: () => this.#toNextBar(-1),
      ArrowRight: () => this.#toNextBar(1),
      "+": () => this.#zoom(1 / ZOOM),
      "=": () => this.#zoom(1 / ZOOM),
      "-": () => this.#zoom(ZOOM),
      0: () => this.#setWindow(null),
    }[event.key];
    if (!action || !this.#layout || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    this.#pointer = null;
    action();
  }

  // With no further bar in the window, it goes just past the window's edge, and the window follows.
  #toNextBar(direction) {
    const { from, to, lanes, whole } = this.#layout.data;
    const now = this.#target ?? this.#frame.position;
    const { bars } = lanes[this.#lane];
    const starts = bars ? bars.filter(({ kind }) => kind !== "confirming").map((bar) => bar.from) : [now + (direction * (to - from)) / 40];
    const ahead = starts.filter((start) => direction * (start - now) > 1e-6);
    const edge = direction > 0 ? to + (to - from) / 100 : from - (to - from) / 100;
    const next = (direction > 0 ? ahead[0] : ahead.at(-1)) ?? edge;
    this.#target = Math.min(Math.max(next, whole[0]), whole[1]);
    this.#goTo(this.#target);
    this.#drawMoment();
  }
}

function describeShares({ name, shares }, position, data) {
  const entries = Object.entries(shares);
  const count = entries[0][1].length;
  const bin = Math.min(count - 1, Math.floor((count * (position - data.from)) / (data.to - data.from)));
  const parts = entries.filter(([, each]) => each[bin] > 0).map(([kind, each]) => `${KINDS[kind][1]} ${(100 * each[bin]).toFixed(1)}%`);
  return `${name}, around ${timeAt(position, data)}: ${parts.join(", ") || "nothing"}. Zoom in to see each bar.`;
}
