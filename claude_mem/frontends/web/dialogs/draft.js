// Turns a memory into the editor's fields, and those back into what the service takes.

import { byId, el } from "../dom.js";
import { endOfLocalDay, localDayOf } from "../format.js";
import { checksOf, guardOf } from "../guards.js";
import { TYPES } from "../labels.js";

const pieces = (text, separator) =>
  text
    .split(separator)
    .map((piece) => piece.trim())
    .filter(Boolean);

export const commaSeparated = (text) => pieces(text, /[,，、]/);

/** A citation that was written by hand may lack either part, or hold anything there. */
export const placeOf = ({ path, lines }) =>
  [path, lines].filter((part) => ["string", "number"].includes(typeof part)).join(":");

const AS_IT_IS = { show: (value) => value ?? "", read: (value) => value };
const LINES = { show: (list = []) => list.join("\n"), read: (text) => pieces(text, "\n") };

const FIELDS = {
  content: { label: "Content", ...AS_IT_IS },
  type: { label: "Type", ...AS_IT_IS },
  pinned: { label: "Pinned", ...AS_IT_IS, show: Boolean },
  cues: { label: "Cues", ...LINES },
  tags: { label: "Tags", show: (tags = []) => tags.join(", "), read: commaSeparated },
  paths: { label: "Paths", ...LINES },
  guard: { label: "Guard", show: (guard) => checksOf(guard).join("\n"), read: guardOf },
  cites: { label: "Citations", ...LINES, show: (cites = []) => LINES.show(cites.map(placeOf)) },
  importance: { label: "Importance", ...AS_IT_IS, read: (text) => (text ? Number(text) : null) },
  expires_at: {
    label: "Expires",
    show: (time) => (time ? localDayOf(time) : ""),
    read: (text) => (text ? endOfLocalDay(text) : null),
  },
};

const controls = byId("editor-form").elements;
const propertyOf = (name) => (controls[name].type === "checkbox" ? "checked" : "value");
const typed = (name) => controls[name][propertyOf(name)];

controls.type.append(...TYPES.map((type) => el("option", {}, type)));

export class Draft {
  #saved;

  /** Fills the form. */
  constructor(item) {
    for (const [name, { show }] of Object.entries(FIELDS)) {
      controls[name][propertyOf(name)] = show(item[name]);
    }
    // Read back, because a control may change a value, such as its line endings.
    this.#saved = this.asTyped();
    controls.scope.value = item.scope;
  }

  get isChanged() {
    return this.isChangedFrom(this.#saved);
  }

  /** The form at this moment, for the two methods below. */
  asTyped() {
    return Object.fromEntries(Object.keys(FIELDS).map((name) => [name, typed(name)]));
  }

  isChangedFrom(earlier) {
    return namesChangedFrom(earlier).length > 0;
  }

  markSaved(sent) {
    this.#saved = sent;
  }

  changes() {
    return valuesOf(namesChangedFrom(this.#saved));
  }

  whole() {
    return { ...valuesOf(Object.keys(FIELDS)), scope: controls.scope.value };
  }
}

const namesChangedFrom = (earlier) =>
  Object.keys(FIELDS).filter((name) => typed(name) !== earlier[name]);

const valuesOf = (names) =>
  Object.fromEntries(names.map((name) => [name, FIELDS[name].read(typed(name))]));

/** Each field of `newer` as text, and whether it differs from `older`. */
export function compared(older, newer) {
  return Object.entries(FIELDS).map(([name, { label, show }]) => {
    const shown = show(newer[name]);
    const text = shown === true ? "yes" : String(shown || (shown === 0 ? 0 : ""));
    return { label, text, isChanged: shown !== show(older[name]) };
  });
}
