// Redraws by changing only what differs, which keeps scroll, focus and selected text in place.

import { nodesOf } from "./dom.js";
import { rememberFocus } from "./focus.js";

const HANDLERS = ["onclick", "onchange"];

export function patch(parent, ...children) {
  const restoreFocus = parent.contains(document.activeElement) ? rememberFocus() : null;
  patchChildren(parent, nodesOf(children));
  restoreFocus?.();
}

function identityOf(node) {
  const name = node instanceof Element ? (node.dataset.key ?? node.getAttribute("class")) : "";
  return `${node.nodeName} ${name}`;
}

function patchChildren(parent, wanted) {
  const spare = Map.groupBy(parent.childNodes, identityOf);
  const nodes = wanted.map((node) => {
    const old = spare.get(identityOf(node))?.shift();
    return old ? updated(old, node) : node;
  });
  for (const unused of [...spare.values()].flat()) unused.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function updated(old, node) {
  if (old instanceof Text) {
    if (old.data !== node.data) old.data = node.data;
    return old;
  }
  for (const name of old.getAttributeNames()) {
    const isUsersChoice = name === "open";
    if (!node.hasAttribute(name) && !isUsersChoice) old.removeAttribute(name);
  }
  for (const { name, value } of node.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  for (const name of HANDLERS) old[name] = node[name];
  if (old instanceof HTMLInputElement) old.checked = node.checked;
  patchChildren(old, [...node.childNodes]);
  return old;
}
