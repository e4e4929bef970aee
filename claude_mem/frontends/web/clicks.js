// Keeps the second half of a double click from landing on whatever has moved under the pointer.

const SETTLING_MS = 400;

let timer = null;

/** For a moment, the buttons in lists take no clicks. A double tap is not always told as one. */
export function holdClicks() {
  clearTimeout(timer);
  document.body.classList.add("settling");
  timer = setTimeout(() => document.body.classList.remove("settling"), SETTLING_MS);
}

export function ignoreDoubleClicks() {
  const ignore = (event) => {
    if (event.detail < 2 || !event.target.closest("button")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", ignore, { capture: true });
}
