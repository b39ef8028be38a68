import { state } from "./state.js";

export const address = (path) => new URL(".", location.href).href + path;

async function call(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (response.ok) return response.json();
  const { detail } = await response.json().catch(() => ({ detail: response.statusText }));
  throw new Error(detail);
}

export const get = (path, parameters = {}) => call(`${path}?${new URLSearchParams(parameters)}`);

export const getFiltered = (path, more = {}) =>
  get(path, [...state.filters, ...Object.entries(more)]);

export const saveReview = (id, changes) =>
  call(`posts/${id}/review`, {
    method: "PATCH",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(changes),
  });

/** Wraps a loader so that an answer is dropped if a newer request has overtaken it. */
export function latest(load, show) {
  let newest = 0;
  return async (...given) => {
    const turn = ++newest;
    const answer = await load(...given);
    if (turn === newest) show(answer);
  };
}
