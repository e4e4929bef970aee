// A field that searches as it is typed in.

const TYPING_PAUSE_MS = 150;

export class SearchBox {
  query = "";
  #pause = null;
  #onChange;
  #onPause;

  /** `onChange` is called at once, and `onPause`, which may ask the service, when typing rests. */
  constructor(field, onChange, onPause) {
    this.field = field;
    this.#onChange = onChange;
    this.#onPause = onPause;
    for (const name of ["input", "compositionend"]) {
      field.addEventListener(name, (event) => this.#read(event));
    }
  }

  get isPausing() {
    return this.#pause !== null;
  }

  restart() {
    const paused = () => {
      this.#pause = null;
      this.#onPause();
    };
    clearTimeout(this.#pause);
    this.#pause = this.query ? setTimeout(paused, TYPING_PAUSE_MS) : null;
    this.#onChange();
  }

  #read(event) {
    // Until a composition ends, the field holds the spelling of a word and not the word.
    if (event.isComposing || this.field.value.trim() === this.query) return;
    this.query = this.field.value.trim();
    this.restart();
  }
}
