// What the service said to a question: a `value`, an `error`, or neither yet.

import { request } from "./api.js";
import { el } from "./dom.js";
import { redraw } from "./state.js";

/** How many times as long as its last answer took a report rests, while nobody looks at it. */
const REST = 10;
const RECHECK_MS = 250;

/** For a question that changes, such as a search. An answer to an earlier one is dropped. */
export class LatestAnswer {
  value = null;
  error = null;
  isAwaited = false;
  #asking = new AbortController();

  /** The last answer stays until the next one is there. */
  async ask(question) {
    this.#asking.abort();
    const { signal } = (this.#asking = new AbortController());
    this.isAwaited = true;
    const answer = await settled(question(signal));
    if (signal.aborted) return;
    Object.assign(this, answer, { isAwaited: false });
    redraw();
  }

  clear() {
    this.#asking.abort();
    Object.assign(this, { value: null, error: null, isAwaited: false });
  }
}

/** For a question that is costly in a large store, and so is never asked twice at once. */
export class Report {
  value = null;
  error = null;
  query = {};
  #path;
  #isAsking = false;
  #isOutdated = false;
  #restsUntil = 0;
  #timer = null;

  constructor(path) {
    this.#path = path;
  }

  async refresh() {
    clearTimeout(this.#timer);
    this.#isOutdated = true;
    while (this.#isOutdated && !this.#isAsking) {
      this.#isOutdated = false;
      this.#isAsking = true;
      const start = performance.now();
      Object.assign(this, await settled(request("GET", this.#path, { query: this.query })));
      this.#restsUntil = performance.now() + REST * (performance.now() - start);
      this.#isAsking = false;
      redraw();
    }
  }

  /** Leaves the service, which also answers hooks, free for most of the time. */
  refreshAtLeisure() {
    clearTimeout(this.#timer);
    const wait = this.#isAsking ? RECHECK_MS : this.#restsUntil - performance.now();
    if (wait > 0) this.#timer = setTimeout(() => this.refreshAtLeisure(), wait);
    else this.refresh();
  }
}

/** What `draw` makes of the value, or else why there is none. */
export function whenAnswered({ value, error }, draw) {
  if (error) return el("p", { class: "error" }, error.message);
  return value ? draw(value) : el("p", { class: "lead" }, "Loading…");
}

const settled = (promise) =>
  promise.then(
    (value) => ({ value, error: null }),
    (error) => ({ value: null, error }),
  );
