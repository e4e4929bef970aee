// The instant half of a search, which needs no request.

const searchable = new WeakMap();

/** Full-width letters and digits, as a Chinese keyboard types them, match plain ones. */
const folded = (text) => text.normalize("NFKC").toLowerCase();

export const termsOf = (query) => folded(query).split(/\s+/).filter(Boolean);

export function holds(texts, terms) {
  const whole = folded(texts.join("\n"));
  return terms.every((term) => whole.includes(term));
}

const shownOf = ({ content, tags }) => [content, ...tags.map((tag) => `#${tag}`)];

export function matches(item, terms) {
  if (terms.length === 0) return true;
  if (!searchable.has(item)) {
    searchable.set(item, folded([...shownOf(item), ...item.cues, item.id].join("\n")));
  }
  return terms.every((term) => searchable.get(item).includes(term));
}

/** The cue or id that holds a term which the content and tags do not show. */
export function hiddenMatch(item, terms) {
  const shown = folded(shownOf(item).join("\n"));
  const term = terms.find((one) => !shown.includes(one));
  if (!term) return null;
  const cue = item.cues.find((one) => folded(one).includes(term));
  return cue ? { label: "Cue", text: cue } : { label: "Id", text: item.id };
}
