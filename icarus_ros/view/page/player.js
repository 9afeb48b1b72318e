// Which cycle is wanted, and what is asked about it. The address holds both, as #run=RUN&at=N&why=QUESTION.

const SPEEDS = [1, 4, 16, 0.25];

export class Player {
  // One of { index }, { position } and { run, number }. Null stands for the newest, or for a recording's first.
  wanted = null;
  question = "";
  playing = false;
  speed = 1;
  #ticked = 0;

  readAddress() {
    const given = new URLSearchParams(location.hash.slice(1));
    const at = Math.min(Math.max(1, Math.floor(Number(given.get("at") || NaN))), Number.MAX_SAFE_INTEGER);
    const run = given.get("run");
    if (Number.isNaN(at)) this.goTo(null);
    else this.goTo(run ? { run, number: at } : { index: at - 1 });
    this.question = given.get("why") ?? "";
  }

  // `frame` is the one on show.
  writeAddress(frame) {
    const parts = [];
    if (this.wanted) parts.push(`run=${encodeURIComponent(frame.run)}&at=${frame.number}`);
    if (this.question) parts.push(`why=${encodeURIComponent(this.question)}`);
    const hash = parts.join("&");
    if (hash !== location.hash.slice(1)) history.replaceState(null, "", hash ? `#${hash}` : location.pathname);
  }

  goTo(wanted) {
    this.wanted = wanted;
    this.playing = false;
  }

  // A run and a number mean the same cycle to any viewer, even one that has started again.
  holdAt(frame) {
    this.goTo({ run: frame.run, number: frame.number });
  }

  nextSpeed() {
    this.speed = SPEEDS[(SPEEDS.indexOf(this.speed) + 1) % SPEEDS.length];
  }

  // Stops a view that moves, or plays one that does not.
  toggle(frame) {
    if (this.playing || this.wanted === null) return this.holdAt(frame);
    this.wanted = { position: frame.is_newest && !frame.source.live ? 0 : frame.position };
    this.playing = true;
    this.#ticked = performance.now();
  }

  // Play goes by the agent's clock, so a slow page skips cycles. Once it catches up with a live run, it follows that.
  tick({ live, end }) {
    if (!this.playing) return;
    const now = performance.now();
    const position = this.wanted.position + (Math.min(now - this.#ticked, 1000) / 1000) * this.speed;
    this.#ticked = now;
    this.wanted = { position };
    if (position >= end) this.goTo(live ? null : { position: end });
  }
}
