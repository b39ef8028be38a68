// Stepping through the list while it changes, past the posts that other reviewers have open.

import { find, toast } from "./dom.js";
import { connection } from "./live.js";
import { pendingChanges } from "./outbox.js";
import { claim, clearPanel, closePanel, openId, openPost } from "./panel.js";
import { isForUndecided, isSearch, LARGEST_PAGE, list, reload, rows, showMore } from "./queue.js";
import { on, setView, state } from "./state.js";

/** The rows opened so far, each with its place in the order, which outlasts the row. */
let trail = [];
let position = -1;
let steps = Promise.resolve();
let stepsLeft = 0;

/** However a post was opened, stepping goes on from its row. */
function followPanel() {
  const row = rows().find(({ id }) => id === openId());
  const visited = trail.findLastIndex(({ id }) => id === openId());
  if (trail[position]?.id !== openId()) {
    if (visited >= 0 && !row) position = visited;
    else if (row) [trail, position] = [[{ id: row.id, order: row }], 0];
  }
}

const comesAfter = (row, other) => (other.urgency - row.urgency || other.id - row.id) > 0;

/** New calls for help, then the rows below, then any above that this pass has not opened. */
function upcoming(wraps) {
  const order = trail[position]?.order;
  const isFresh = ({ id }) => !trail.some((each) => each.id === id);
  const open = rows().filter(
    ({ id }) => id !== trail[position]?.id && !(isForUndecided() && pendingChanges(id).verdict),
  );
  const below = open.filter((row) => !order || comesAfter(row, order));
  const above = wraps && isForUndecided() ? open.filter(isFresh) : [];
  const calls = isSearch() ? [] : open.filter(({ id }) => state.newCalls.includes(id));
  return [...new Set([...calls.filter(isFresh), ...below, ...above])].slice(0, LARGEST_PAGE);
}

async function claimOne(candidates) {
  if (!candidates.length) return null;
  const unchecked = () => ({
    row: candidates.find(({ id }) => !state.claims.has(id)) ?? candidates[0],
  });
  if (connection.error) return unchecked();
  const ids = candidates.map(({ id }) => id);
  return claim(ids, isForUndecided()).then(
    (post) => post && { post, row: candidates.find(({ id }) => id === post.id) },
    unchecked,
  );
}

async function forward() {
  trail.length = position + 1;
  if (!list) await reload();
  let found = await claimOne(upcoming(false));
  if (!found) {
    await (list?.hasMore ? showMore() : reload());
    found = await claimOne(upcoming(true));
  }
  if (!found) return null;
  // A new call jumps the queue, which then goes on from where it was.
  const from = trail[position]?.order;
  const jumps = from && state.newCalls.includes(found.row.id);
  position = trail.push({ id: found.row.id, order: jumps ? from : found.row }) - 1;
  return { id: found.row.id, post: found.post };
}

function back(wasClosed) {
  if (!trail.length) return null;
  if (wasClosed) return trail[position];
  if (position > 0) return trail[--position];
  const row = rows().findLast((each) => comesAfter(trail[0].order, each));
  if (row) trail.unshift({ id: row.id, order: row });
  return row;
}

/** Opens the next row, or steps back through those that were opened, decided or not. */
export function step(direction) {
  if (!isSearch()) setView({ tab: "review" });
  let last = { id: openId() };
  const wasClosed = find("#post").hidden;
  clearPanel();
  stepsLeft++;
  steps = steps.then(async (reached) => {
    const next = direction > 0 ? await forward() : back(wasClosed);
    if (!next) toast(endOfList(direction));
    last = next ?? reached ?? last;
    if (--stepsLeft) return last;
    // The reviewer may have opened or closed a post meanwhile.
    if (openId() || find("#post").hidden) return;
    if (last.id) openPost(last.id, last.post);
    else closePanel();
  });
}

function endOfList(direction) {
  if (direction < 0) return "That is the first in this list.";
  if (connection.error) return "No more are loaded, and the server does not answer.";
  const othersHold = rows().some(({ id }) => state.claims.has(id));
  return othersHold ? "Other reviewers have the rest open." : "That was the last in this list.";
}

export const isInQueue = () =>
  ["review", "search"].includes(state.view.tab) && trail[position]?.id === openId();

export function startStepping() {
  on("list", () => (list ? followPanel() : ([trail, position] = [[], -1])));
  on("post", followPanel);
  find("#previous").onclick = () => step(-1);
  find("#next").onclick = () => step(1);
}
