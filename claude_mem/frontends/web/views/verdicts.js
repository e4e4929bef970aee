// Says in words why a recall told a memory, or left it out.

/** The parts that are held against the gate. The others only break near ties. */
const RELEVANCE = ["meaning", "keywords", "path", "id"];
/** The service rounds each part. */
const ROUNDING = 0.0002;

/** By route, for a memory that needs no relevance of its own. */
const BROUGHT_BY = {
  path: "Its paths match a file that is being worked on.",
  dispute: "It disputes a memory that is told.",
  related: "A memory that is told names it as related.",
  newer: "It is newer than a similar memory, and may overrule that one.",
  episode: "It was saved in a past job that is like this prompt.",
};
const STANDS_AS = {
  pinned: "It is pinned.",
  constraint: "It is a constraint on all files.",
  preference: "It is a global preference.",
  newer: BROUGHT_BY.newer,
};

export const relevanceOf = (hit) =>
  RELEVANCE.reduce((sum, name) => sum + (hit.parts[name] ?? 0), 0);

export const hasEnough = (hit) => hit.needed !== null && relevanceOf(hit) + ROUNDING >= hit.needed;

const byRoute = (reasons, { routes }) =>
  reasons[Object.keys(reasons).find((route) => routes.includes(route))];

/** Whether its relevance is what decided. */
export const isGated = (hit) =>
  hit.needed !== null && (hasEnough(hit) || !byRoute(BROUGHT_BY, hit));

export function howGated(gate, relevant) {
  const lead = "Relevance is the sum of meaning, keywords, path and id.";
  const isMoved = relevant.some((hit) => isGated(hit) && hit.needed !== gate);
  const moved = ` Each must reach the gate of ${gate?.toFixed(2)}, and be close to the best match.`;
  return isMoved && relevant.some((hit) => relevanceOf(hit) >= gate) ? lead + moved : lead;
}

export const whyTold = (hit) =>
  hasEnough(hit) ? "It is relevant enough." : (byRoute(BROUGHT_BY, hit) ?? BROUGHT_BY.newer);

export const whyStanding = (hit) => byRoute(STANDS_AS, hit);

export function whyLeftOut(hit) {
  if (!hasEnough(hit) && !hit.routes.includes("path")) return "It is not relevant enough.";
  return "It qualifies, but had no room (or was ruled out by confirm_relevance, if that is on).";
}
