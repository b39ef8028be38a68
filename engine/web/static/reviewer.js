// Who is reviewing: a name that this browser remembers, and an id for this tab.

import { find } from "./dom.js";
import { announce } from "./state.js";

// `crypto.randomUUID` is missing on plain HTTP.
export const randomId = () =>
  [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join("");

// The id is stored only between pages, so that it outlasts a reload but a duplicated tab has its own.
export const session = sessionStorage.damagemapSession ?? randomId();
sessionStorage.removeItem("damagemapSession");
addEventListener("pagehide", () => (sessionStorage.damagemapSession = session));

export const reviewerName = () => localStorage.damagemapReviewer ?? null;

/** Resolves to the name, or to null if the reviewer gives none. */
export function askName() {
  const dialog = find("#naming");
  const field = dialog.querySelector("input");
  field.value = reviewerName() ?? "";
  dialog.querySelector("form").onsubmit = (submit) => {
    submit.preventDefault();
    localStorage.damagemapReviewer = field.value.trim();
    dialog.close();
    announce("named");
  };
  dialog.querySelector("[type=button]").onclick = () => dialog.close();
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(reviewerName()), { once: true }),
  );
}
