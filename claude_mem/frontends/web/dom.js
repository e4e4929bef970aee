// Builds elements. A string only ever becomes a text node, so no memory can become markup.

const SVG = "http://www.w3.org/2000/svg";

export const byId = (id) => document.getElementById(id);

export const el = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS(SVG, tag), attributes, children);

/** Its label tells it from its siblings when it is redrawn, unless it is given a `data-key`. */
export const button = (label, onclick, attributes = {}) =>
  el("button", { type: "button", "data-key": label, onclick, ...attributes }, label);

/** Lists are flattened, and null and false are left out, so `condition && child` works. */
export const nodesOf = (children) =>
  children
    .flat(Infinity)
    .filter(isPresent)
    .map((child) => (child instanceof Node ? child : new Text(child)));

const isPresent = (value) => value !== null && value !== undefined && value !== false;

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else if (isPresent(value)) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...nodesOf(children));
  return element;
}
