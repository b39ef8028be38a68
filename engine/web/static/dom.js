// Building the page. Strings only ever become text nodes, so a post cannot become markup.

export const find = (selector) => document.querySelector(selector);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

/** `make("p.note", {title: "…"}, "text")`. A class follows each dot. */
export function make(name, { style = {}, ...properties } = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(style)) element.style.setProperty(key, value);
  return fill(element, children);
}

export const toggle = (label, pressed, onclick, properties = {}) =>
  make("button.chip", { ariaPressed: String(pressed), onclick, ...properties }, label);

/** Redraws a group of buttons without losing a keyboard user's place among them. */
export function refill(element, ...children) {
  const buttons = () => [...element.querySelectorAll("button")];
  const place = buttons().indexOf(document.activeElement);
  fill(element, children);
  buttons()[place]?.focus({ preventScroll: true });
}

let toastTimer;

/** An error stays until it is clicked or replaced. */
export function toast(message, { error = false, action } = {}) {
  const element = fill(find("#toast"), message, action);
  element.className = error ? "error" : "";
  element.onclick = () => fill(element);
  clearTimeout(toastTimer);
  if (!error) toastTimer = setTimeout(() => fill(element), 5000);
}
