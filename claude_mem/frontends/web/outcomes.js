// Names the other memories that a write has touched, or would.

import { requestOn } from "./api.js";
import { memoryLink } from "./card.js";
import { el } from "./dom.js";
import { SCOPES } from "./labels.js";
import { current } from "./state.js";
import { words } from "./words.js";

/** For a notice, once the memories have been read again. */
export function report(done, { scope, retired, spared, similar }) {
  const links = (label, ids) => {
    const all = ids.map((id) => current({ scope, id }) ?? inAnyScope(id)).filter(Boolean);
    return all.length > 0 && el("span", { class: "other" }, label, all.map(memoryLink));
  };
  return [
    done,
    links("It supersedes: ", retired),
    links("It does not replace: ", spared),
    links("Similar: ", similar.filter((id) => !spared.includes(id))),
  ];
}

const inAnyScope = (id) =>
  SCOPES.map((scope) => current({ scope, id })).find(Boolean);

export const quoted = (all) => el("blockquote", {}, all.map((item) => words(item.content)));

/** From the service, since the page may not have heard of them yet. */
export const retiredBy = ({ scope, retired }) =>
  Promise.all(retired.map((id) => requestOn({ scope, id }, "GET")));
