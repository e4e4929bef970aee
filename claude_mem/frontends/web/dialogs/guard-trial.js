// Shows, as a guard is typed, what it matches in the repo today.

import { request } from "../api.js";
import { byId, el } from "../dom.js";
import { counted, number } from "../format.js";
import { guardOf } from "../guards.js";
import { patch } from "../patch.js";
import { code } from "../pieces.js";

const PAUSE_MS = 400;

const { guard, paths, type } = byId("editor-form").elements;
let timer = null;
let asking = null;

export function tryGuard() {
  clearTimeout(timer);
  asking?.abort();
  const { signal } = (asking = new AbortController());
  const show = (...content) => signal.aborted || patch(byId("editor-trial"), content);
  const body = { guard: guardOf(guard.value), paths: paths.value.split("\n") };
  if (!body.guard) show();
  else {
    request("POST", "guards/try", { body, signal }).then(
      (trial) => show(found(trial)),
      (error) => show(el("p", { class: "warning" }, error.message)),
    );
  }
}

function found({ files, count, matches, unchecked }) {
  if (files === null) return el("p", { class: "lead" }, "The guard is valid.");
  const stay = count > 0 ? ", which may stay:" : ".";
  const lines = count === null ? "." : `, and matches ${counted(count, "line")}${stay}`;
  return [
    el("p", { class: "lead" }, `The guard covers ${counted(files, "file")} today${lines}`),
    matches.map(({ file, line, text }) => el("p", {}, code(`${file}:${line}: ${text}`))),
    count > matches.length && el("p", {}, `and ${number(count - matches.length)} more`),
    unchecked.map((why) => el("p", { class: "warning" }, `Not checked: ${why}`)),
  ];
}

for (const control of [guard, paths]) {
  control.addEventListener("input", () => {
    if (control === guard && guard.value && type.value === "fact") type.value = "constraint";
    clearTimeout(timer);
    timer = setTimeout(tryGuard, PAUSE_MS);
  });
}
