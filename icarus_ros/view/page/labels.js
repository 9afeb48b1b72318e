// Finds each label a place near its object, clear of the solid objects and of the other labels.

import { svg } from "./dom.js";

const FONTS = { solid: { size: 12, width: 7.3 }, place: { size: 10, width: 6.1 } }; // Of a monospaced font.
const LONGEST = 28;
const REACHES = [3, 14, 30, 50];
const RISES = [0, -1, 1, -2, 2];

const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

export class Labels {
  #taken = [];

  constructor(width, height) {
    [this.width, this.height] = [width, height];
  }

  avoid(extent) {
    this.#taken.push(extent);
  }

  // The label's text, with a line to its object if it is not right beside that.
  place({ text, extent, anchor, solid }) {
    const kind = solid ? "solid" : "place";
    const shown = text.length > LONGEST ? `${text.slice(0, LONGEST - 1)}…` : text;
    const size = { width: FONTS[kind].width * shown.length + (solid ? 6 : 0), height: FONTS[kind].size + 3 };
    const at = (x, rise) => ({ x, y: anchor - size.height / 2 + rise * size.height, ...size });
    const middle = extent.x + extent.width / 2;
    const within = solid ? [] : [0, 1].map((rise) => at(middle - size.width / 2, rise));
    const beside = REACHES.flatMap((reach) =>
      RISES.flatMap((rise) => [extent.x + extent.width + reach, extent.x - reach - size.width].map((x) => ({ ...at(x, rise), led: rise || reach > 3 }))),
    );
    const box = [...within, ...beside].find((each) => this.#isFree(each));
    if (!box) return [];
    this.avoid(box);
    const [x2, y2] = [box.x > middle ? box.x : box.x + box.width, box.y + box.height / 2];
    const line = svg("line", { x1: box.x > middle ? extent.x + extent.width : extent.x, y1: anchor, x2, y2 });
    return [...(box.led ? [line] : []), svg("text", { x: box.x, y: box.y + box.height - 4, class: kind }, shown)];
  }

  #isFree(box) {
    const inside = box.x >= 0 && box.y >= 0 && box.x + box.width <= this.width && box.y + box.height <= this.height;
    return inside && !this.#taken.some((other) => overlap(box, other));
  }
}
