// Keeps the page in step with the database. One cheap request says whether anything has changed;
// then each part loads again, and a part that failed tries until it succeeds.

import { get, NO_ANSWER } from "./api.js";
import { announce, on, state } from "./state.js";

const POLL_MS = 500;
const LATE_MS = 8000;
const GIVE_UP_MS = 25_000;
const SLOW_MS = 1000;
const parts = [];
let timer;
let isPolling = false;

export const connection = { error: null, answeredAt: null, pulse: null };
export const firstFailure = () => connection.error ?? parts.find(({ error }) => error)?.error;

/**
 * Shows what `load` gives, now and whenever the pulse's `field` changes. The function returned
 * loads at once, and overtakes any load under way.
 */
export function follow(load, show = () => {}, field = "revision") {
  const part = { field, error: null, isStale: false, loading: null, restsUntil: 0 };
  part.reload = () => {
    const started = performance.now();
    part.isStale = false;
    const finish = (error, answer) => {
      if (part.loading !== loading) return part.loading;
      const took = performance.now() - started;
      part.restsUntil = took > SLOW_MS && !error ? performance.now() + took : 0;
      Object.assign(part, { error, loading: null, isStale: part.isStale || Boolean(error) });
      if (!error) show(answer);
      announce("health");
    };
    const loading = (async () => load())().then((answer) => finish(null, answer), finish);
    return (part.loading = loading);
  };
  part.reload.fail = (error) => {
    Object.assign(part, { error, isStale: true });
    announce("health");
  };
  parts.push(part);
  return part.reload;
}

async function poll() {
  if (isPolling) return;
  isPolling = true;
  clearTimeout(timer);
  const fail = (error) => ((connection.error = error), announce("health"));
  const late = setTimeout(fail, LATE_MS, new Error(NO_ANSWER));
  try {
    await get("pulse", { event: state.setup.event }, GIVE_UP_MS).then(beat, fail);
  } finally {
    clearTimeout(late);
    isPolling = false;
    timer = setTimeout(poll, POLL_MS);
  }
}

function beat(pulse) {
  const before = connection.pulse ?? state.setup.pulse;
  Object.assign(connection, { error: null, answeredAt: new Date(), pulse });
  for (const part of parts) {
    part.isStale ||= String(before[part.field]) !== String(pulse[part.field]);
    if (part.isStale && !part.loading && performance.now() >= part.restsUntil) part.reload();
  }
  announce("pulse", pulse);
  announce("health");
}

export function startPolling() {
  on("saved", poll);
  addEventListener("online", poll);
  poll();
}
