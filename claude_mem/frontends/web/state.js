// The memories as they were last read, and the signal to draw them again.

const drawers = [];
let byName = new Map();

/** Those of every status, newest first. Null until they have been read. */
export let items = null;

/** Whose token the page has: the owner's `user` is null. */
export const access = { user: null, may_write: true, project: null };

/** Outside a project there is only global memory. */
export const mayWrite = (scope) =>
  scope === "global" || (access.project !== null && (scope !== "project" || access.may_write));

export const nameOf = ({ scope, id }) => `${scope}/${id.toLowerCase()}`;

export function setItems(newItems) {
  items = newItems;
  byName = Map.groupBy(items, nameOf);
}

/** The memory with this scope and id as it is now, if it is still there. */
export function current(item) {
  const named = byName.get(nameOf(item)) ?? [];
  return named.find((one) => one.file === item.file) ?? named[0];
}

export const onRedraw = (draw) => drawers.push(draw);

export function redraw() {
  for (const draw of drawers) draw();
}
