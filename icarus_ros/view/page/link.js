// Asks the viewer, and keeps track of whether it still answers.

const GIVE_UP_MS = 15000;

export class Link {
  source = null; // What the viewer last said of itself.
  broken = false;
  #answeredAt = performance.now();

  // The seconds since the viewer last answered. A stalled link gives no other sign.
  get silence() {
    return (performance.now() - this.#answeredAt) / 1000;
  }

  // Null if there is no answer.
  async get(path, query) {
    const given = Object.entries(query).filter(([, value]) => value !== null && value !== undefined);
    try {
      const response = await fetch(`${path}?${new URLSearchParams(given)}`, { signal: AbortSignal.timeout(GIVE_UP_MS) });
      const reply = await response.json();
      this.source = reply.source;
      this.broken = false;
      this.#answeredAt = performance.now();
      return reply;
    } catch {
      this.broken = true;
      return null;
    }
  }
}
