// Which cycle is wanted, and what is asked about it. The address holds both, as #at=N&why=QUESTION.

const SPEEDS = [1, 4, 16, 0.25];

export class Player {
  index = null; // Null stands for the newest, or for a recording's first.
  question = "";
  playing = false;
  speed = 1;
  #ticked = 0;
  #source = null;

  readAddress() {
    const given = new URLSearchParams(location.hash.slice(1));
    const at = Number(given.get("at") || NaN);
    this.goTo(Number.isFinite(at) ? Math.min(Math.max(0, Math.floor(at) - 1), Number.MAX_SAFE_INTEGER) : null);
    this.question = given.get("why") ?? "";
  }

  writeAddress() {
    const parts = [this.index !== null && `at=${Math.floor(this.index) + 1}`, this.question && `why=${encodeURIComponent(this.question)}`];
    const hash = parts.filter(Boolean).join("&");
    if (hash !== location.hash.slice(1)) history.replaceState(null, "", hash ? `#${hash}` : location.pathname);
  }

  goTo(index) {
    [this.index, this.playing] = [index, false];
  }

  nextSpeed() {
    this.speed = SPEEDS[(SPEEDS.indexOf(this.speed) + 1) % SPEEDS.length];
  }

  // Stops a view that moves, or plays one that does not. `shown` is the index on show.
  toggle(shown) {
    const source = this.#source;
    if (!source?.span) return;
    if (this.playing || this.index === null) return this.goTo(shown);
    if (!source.live && this.index >= source.span[1]) this.index = source.span[0];
    [this.playing, this.#ticked] = [true, performance.now()];
  }

  // Play goes by the clock, so a slow page skips cycles. Once it catches up with a live run, it follows that.
  tick(rate) {
    if (!this.playing) return;
    const { live, span } = this.#source;
    const now = performance.now();
    this.index += (Math.min(now - this.#ticked, 1000) / 1000) * rate * this.speed;
    this.#ticked = now;
    if (this.index >= span[1]) this.goTo(live ? null : span[1]);
  }

  // Whether the source is another run than before, which is then followed from its present.
  meet(source) {
    const old = this.#source;
    const another = Boolean(old?.span) && (old.id !== source.id || (source.live && old.run !== source.run));
    this.#source = source;
    if (another) this.goTo(null);
    const opening = this.index === null && !source.live;
    if (opening) this.index = 0;
    return another || opening;
  }
}
