import { state } from "./state.js";

const READ_MS = 60_000;
const WRITE_MS = 25_000;
export const NO_ANSWER = "The server does not answer.";

export const address = (path) => new URL(".", location.href).href + path;

/** `isFinal` says that the server itself has refused, so that asking again would not help. */
async function call(path, { timeout, ...options }) {
  let response, body;
  try {
    response = await fetch(`api/${path}`, { signal: AbortSignal.timeout(timeout), ...options });
    body = await response.json();
  } catch {
    // A proxy's or a captive portal's page is no answer either.
    throw new Error(NO_ANSWER);
  }
  if (response.ok) return body;
  const { status } = response;
  const isFinal = Boolean(body.detail) && status < 500 && status !== 401;
  throw Object.assign(new Error(body.detail ?? NO_ANSWER), { status, isFinal });
}

export const get = (path, parameters = {}, timeout = READ_MS) =>
  call(`${path}?${new URLSearchParams(parameters)}`, { timeout });

/** A parameter in `more` replaces the filter of that name. */
export const getFiltered = (path, more = {}) =>
  get(path, [...[...state.filters].filter(([name]) => !(name in more)), ...Object.entries(more)]);

export const send = (method, path, body, timeout = WRITE_MS) =>
  call(path, {
    method,
    timeout,
    keepalive: true,
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
