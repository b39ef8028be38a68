// Counts, whether the page is up to date and its work saved, and what must not be missed.

import { get, getFiltered } from "./api.js";
import { button, fill, find, make } from "./dom.js";
import { connection, firstFailure, follow } from "./live.js";
import { canUndo, unsaved } from "./outbox.js";
import { openId, openPost } from "./panel.js";
import { showQueue } from "./queue.js";
import { activeFilters, clearFilters, on, state, stored } from "./state.js";
import { count, fullTime, number, shortNumber, time } from "./words.js";

let status = null;
let calls = [];

function drawCounts() {
  const figure = (value, name, queue, kind) =>
    button(
      [make("b", {}, shortNumber(value)), name],
      () => showQueue(queue),
      `figure.${kind ?? "plain"}`,
    );
  const { reports, needs_help, unlocated, unreviewed } = status;
  fill(
    find("#counts"),
    figure(reports, reports === 1 ? "report" : "reports", "all"),
    figure(
      needs_help,
      needs_help === 1 ? "needs help" : "need help",
      "needs_help",
      needs_help ? "urgent" : null,
    ),
    figure(unlocated, "unlocated", "unlocated"),
    figure(unreviewed, "to review", "unreviewed"),
  );
}

function drawHeader() {
  const item = (kind, text) => make(`span.${kind}`, {}, text);
  const leftOut = (name) =>
    status[name] > 0 &&
    button(`${shortNumber(status[name])} ${name}`, () => showQueue(name), "warning.roomy");
  fill(
    find("#totals"),
    status && [
      item("wide-only", count(status.posts, "post")),
      status.newest_post_at && item("wide-only", `Newest ${fullTime(status.newest_post_at)}`),
      status.pending > 0 && item("warning", `${number(status.pending)} not analyzed yet`),
      leftOut("failed"),
      leftOut("unread"),
    ],
  );
  const isLive = connection.pulse && !firstFailure();
  fill(
    find("#freshness"),
    isLive
      ? item("live", "Live")
      : item("warning", connection.pulse || firstFailure() ? "Out of date" : "Loading"),
  );
  const waiting = unsaved().length;
  fill(
    find("#saving"),
    waiting
      ? item("warning", `${waiting} not saved`)
      : state.setup.may_review && item("plain", "All saved"),
  );
  find("#undo").hidden = !canUndo();
}

const notice = (kind, text, ...actions) =>
  make(`div.notice.${kind}`, {}, make("p", {}, text), actions);

function failure() {
  const error = firstFailure();
  if (!error) return null;
  if (error.status === 401) return notice("caution", error.message);
  if (error.isFinal) {
    const action = connection.error
      ? make("a", { href: "./" }, "Open another event")
      : activeFilters().length > 0 && button("Clear filters", clearFilters);
    return notice("caution", error.message, action);
  }
  const since =
    connection.error && connection.answeredAt
      ? ` This is as of ${time(connection.answeredAt)}.`
      : "";
  const kept = unsaved().length ? " Your changes are kept, and will be sent." : "";
  return notice("caution", `${error.message}${since} Trying again…${kept}`);
}

function refusals() {
  const refused = unsaved().filter(({ refusal, postId }) => refusal && postId !== openId());
  if (!refused.length) return null;
  const [{ postId, event, refusal }] = refused;
  const show = () =>
    event === state.setup.event
      ? openPost(postId)
      : location.assign(`?${new URLSearchParams({ event, post: postId })}`);
  const more = refused.length > 1 ? ` (and ${refused.length - 1} more)` : "";
  return notice(
    "caution",
    `A change of yours is not saved${more}. ${refusal}`,
    button("Compare", show),
  );
}

const knownCalls = () => stored(sessionStorage, `calls ${state.setup.event}`, null);

function acknowledge(ids) {
  const known = new Set([...(knownCalls().get() ?? calls), ...ids]);
  knownCalls().set([...known]);
  state.newCalls = calls.filter((id) => !known.has(id));
  draw();
}

function newCalls() {
  const fresh = state.newCalls;
  document.title = `${fresh.length ? `(${fresh.length}) New call for help · ` : ""}${state.setup.event} · damagemap`;
  return (
    fresh.length > 0 &&
    notice(
      "urgent",
      count(fresh.length, "new call for help", "new calls for help"),
      button("Open", () => openPost(fresh[0])),
      button("Later", () => acknowledge(fresh)),
    )
  );
}

function draw() {
  drawHeader();
  const layers = connection.pulse?.layers_error;
  fill(
    find("#notices"),
    newCalls(),
    failure(),
    refusals(),
    layers && notice("caution", `Incidents, places and shading are out of date. ${layers}`),
  );
}

export function startStatus() {
  const loadCounts = follow(
    () => getFiltered("status"),
    (loaded) => {
      state.languages = loaded.languages;
      status = loaded;
      drawCounts();
    },
  );
  follow(
    () => get("calls", { event: state.setup.event }),
    (loaded) => {
      calls = loaded;
      acknowledge(openId() ? [openId()] : []);
    },
  )();
  on("filters", () => (fill(find("#counts")), loadCounts()));
  on("opened", ({ id }) => state.newCalls.includes(id) && acknowledge([id]));
  for (const name of ["health", "outbox", "view"]) on(name, draw);
  loadCounts();
  draw();
}
