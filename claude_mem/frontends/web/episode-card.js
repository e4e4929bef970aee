// One episode in a list.

import { openEpisode } from "./dialogs/episode.js";
import { button, el } from "./dom.js";
import { episodeLabels } from "./labels.js";
import { words } from "./words.js";

/** `text` goes under its title, and `more` among its labels. The search's `terms` are marked. */
export function episodeCard(episode, { text, more, terms = [] }) {
  const open = () => openEpisode(episode.id, { turn: episode.turn, terms });
  return el(
    "li",
    { class: "card episode", "data-key": episode.id, tabindex: -1 },
    el("div", { class: "title", onclick: open }, words(episode.title, terms)),
    text && words(text, terms),
    el(
      "div",
      { class: "card-foot" },
      episodeLabels(episode, more),
      el("div", { class: "actions" }, button("Open", open, { "data-opens": true })),
    ),
  );
}
