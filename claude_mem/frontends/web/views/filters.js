// The filters and the tag cloud beside the timeline.

import { button, el } from "../dom.js";
import { memories, number } from "../format.js";
import { SCOPES, STATUSES, TYPES, typeLabel } from "../labels.js";
import { radio } from "../pieces.js";

const TAGS_SHOWN = 30;
const TAG_SIZES = 4;
const UNFILTERED = { type: null, scope: null, status: "live", pinned: false, tags: [] };

const tagsOf = (item) => item.tags.map((tag) => tag.toLowerCase());

export class Filters {
  #chosen = UNFILTERED;
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
  }

  get areSet() {
    return JSON.stringify(this.#chosen) !== JSON.stringify(UNFILTERED);
  }

  /** `instead` overrides some of the choices. */
  apply(items, instead = {}) {
    const { type, scope, status, pinned, tags } = { ...this.#chosen, ...instead };
    return items.filter(
      (item) =>
        (!type || item.type === type) &&
        (!scope || item.scope === scope) &&
        (!status || item.status === status) &&
        (!pinned || item.pinned) &&
        tags.every((tag) => tagsOf(item).includes(tag)),
    );
  }

  choose(choices) {
    this.#chosen = { ...this.#chosen, ...choices };
    this.#onChange();
  }

  clearButton() {
    return this.areSet && button("Clear filters", () => this.choose(UNFILTERED));
  }

  /** Each choice is shown with how many of `items` it would leave. */
  draw(items) {
    return [
      this.#cloud(this.apply(items)),
      this.#facet(items, "type", "Type", TYPES, typeLabel),
      this.#facet(items, "scope", "Scope", SCOPES),
      this.#facet(items, "status", "Status", STATUSES),
      this.#pinned(items),
      this.clearButton(),
    ];
  }

  #facet(items, name, title, values, labelOf = (value) => el("span", {}, value)) {
    const all = this.apply(items, { [name]: null });
    const groups = Map.groupBy(all, (item) => item[name]);
    const option = (value, label, count = 0) => {
      const choose = () => this.choose({ [name]: value });
      return radio(name, this.#chosen[name] === value, choose, label, tally(count));
    };
    return el(
      "fieldset",
      { "data-key": name },
      el("legend", {}, title),
      option(null, el("span", {}, "any"), all.length),
      values.map((value) => option(value, labelOf(value), groups.get(value)?.length)),
    );
  }

  #pinned(items) {
    const { pinned } = this.#chosen;
    const onchange = () => this.choose({ pinned: !pinned });
    return el(
      "label",
      { class: "check" },
      el("input", { type: "checkbox", checked: pinned, onchange }),
      "Pinned only",
      tally(this.apply(items, { pinned: true }).length),
    );
  }

  #cloud(items) {
    const chosen = this.#chosen.tags;
    const counts = new Map(chosen.map((tag) => [tag, 0]));
    for (const tag of items.flatMap(tagsOf)) counts.set(tag, (counts.get(tag) ?? 0) + 1);
    // The sort is stable, so the chosen tags, which every item has, stay among the first.
    const common = [...counts].sort(([, one], [, other]) => other - one).slice(0, TAGS_SHOWN);
    if (common.length === 0) return null;
    const [most, least] = [common[0][1], common.at(-1)[1]].map(Math.log1p);
    const tagButton = ([tag, count]) => {
      const isChosen = chosen.includes(tag);
      const tags = isChosen ? chosen.filter((other) => other !== tag) : [...chosen, tag];
      const share = (Math.log1p(count) - least) / (most - least || 1);
      return button(tag, () => this.choose({ tags }), {
        "aria-pressed": String(isChosen),
        "data-size": Math.round(share * (TAG_SIZES - 1)),
        title: memories(count),
      });
    };
    common.sort(([one], [other]) => one.localeCompare(other));
    return el(
      "fieldset",
      { "data-key": "tags" },
      el("legend", {}, "Tags"),
      el("div", { class: "cloud" }, common.map(tagButton)),
    );
  }
}

const tally = (count) => [" ", el("span", { class: "tally" }, number(count))];
