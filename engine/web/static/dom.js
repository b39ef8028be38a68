// Building the page. Strings only ever become text nodes, so a post cannot become markup.

export const find = (selector) => document.querySelector(selector);

const nodes = (children) =>
  children
    .flat(Infinity)
    .filter((child) => child || child === 0)
    .map((child) => (child instanceof Node ? child : new Text(child)));

/** `make("p.note", {title: "…"}, "text")`. A class follows each dot. */
export function make(name, { style = {}, ...properties } = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.append(...nodes(children));
  if (classes.length) element.className = classes.join(" ");
  for (const [key, value] of Object.entries(style)) element.style.setProperty(key, value);
  return Object.assign(element, properties, { given: properties });
}

/** Changes only what differs, so a redraw keeps the focus, the scroll and a click under way. */
export function fill(element, ...children) {
  const wanted = nodes(children);
  wanted.forEach((next, index) => {
    const old = element.childNodes[index];
    if (!old) element.append(next);
    else if (old.nodeName !== next.nodeName || old.src !== next.src) old.replaceWith(next);
    else if (old instanceof Text) old.data === next.data || (old.data = next.data);
    else update(old, next);
  });
  while (element.childNodes.length > wanted.length) element.lastChild.remove();
  return element;
}

function update(old, next) {
  for (const name of new Set([...old.getAttributeNames(), ...next.getAttributeNames()])) {
    const value = next.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (name === "style") old.style.cssText = next.style.cssText;
    else if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  fill(old, [...next.childNodes]);
  for (const name of Object.keys({ ...old.given, ...next.given })) {
    const isProperty = name.startsWith("on") || (name === "value" && name in next.given);
    if (isProperty && old[name] !== next.given[name]) old[name] = next.given[name] ?? null;
  }
  old.given = next.given;
}

export const button = (label, onclick, kind = "plain") =>
  make(`button.${kind}`, { type: "button", onclick }, label);

export const toggle = (label, pressed, onclick) =>
  make("button.chip", { type: "button", ariaPressed: String(pressed), onclick }, label);

export const option = (value, text) => make("option", { value }, text);

/** Leaves the keyboard to the page's keys once a choice is made. */
export const select = (ariaLabel, value, choose, ...options) =>
  make(
    "select",
    { ariaLabel, value, onchange: ({ target }) => (choose(target.value), target.blur()) },
    options,
  );

export const key = (name) => make("kbd", {}, name);

let toastTimer;

/** An error stays until it is clicked or replaced. */
export function toast(message, { error = false } = {}) {
  const element = fill(find("#toast"), message);
  element.className = error ? "error" : "";
  element.onclick = () => fill(element);
  clearTimeout(toastTimer);
  if (!error) toastTimer = setTimeout(() => fill(element), 4000);
}
