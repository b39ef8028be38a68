// Changes on their way to the server. Each is in the browser's storage from the moment it is made
// until the server has it, and carries a key, so that sending it twice does no harm.

import { send } from "./api.js";
import { toast } from "./dom.js";
import { randomId, reviewerName, session } from "./reviewer.js";
import { announce, on, state, stored } from "./state.js";

// An item for each change, so that two tabs never overwrite each other's.
const prefix = () => `damagemap ${state.setup.database} change `;
const undoable = () => stored(sessionStorage, `undo ${state.setup.event}`, []);
let isSending = false;

/** Oldest first. A `draft` is a note being typed, and a `refusal` awaits the reviewer's choice. */
export const unsaved = (postId) =>
  Object.keys(localStorage)
    .filter((name) => name.startsWith(prefix()))
    .map((name) => JSON.parse(localStorage.getItem(name)))
    .filter((entry) => entry && (postId === undefined || entry.postId === postId))
    .sort((a, b) => a.at - b.at);

export const refusalOf = (postId) => unsaved(postId).find(({ refusal }) => refusal);
export const canUndo = () => undoable().get().length > 0;

/** The changes to a post that are still to be applied, as one. */
export function pendingChanges(postId) {
  const entries = refusalOf(postId) ? [] : unsaved(postId);
  const standing = entries.filter(({ key }) => !entries.some(({ undoes }) => undoes === key));
  return Object.assign({}, ...standing.map(({ changes }) => changes));
}

const put = (entry) => localStorage.setItem(prefix() + entry.key, JSON.stringify(entry));
const remove = ({ key }) => localStorage.removeItem(prefix() + key);

function changed() {
  announce("outbox");
  flush();
}

function add(entry) {
  const at = Math.max(Date.now(), (unsaved().at(-1)?.at ?? 0) + 1);
  const { event } = state.setup;
  const added = { key: randomId(), session, reviewer: reviewerName(), event, at, ...entry };
  put(added);
  const { key, postId, reviewer } = added;
  if (!added.undoes) undoable().set([...undoable().get(), { key, postId, reviewer }]);
  changed();
}

export const submit = (postId, seen, changes) => add({ postId, seen, changes });

export function draftNote(postId, seen, note) {
  const draft = unsaved(postId).find((entry) => entry.draft && entry.session === session);
  if (draft) put({ ...draft, changes: { note } });
  else add({ postId, seen, changes: { note }, draft: true });
}

export function finishDrafts() {
  for (const entry of unsaved().filter(({ draft }) => draft)) put({ ...entry, draft: false });
  changed();
}

/** Takes back this tab's latest change, and gives the id of its post. */
export function undo() {
  finishDrafts();
  const stack = undoable().get();
  const last = stack.pop();
  if (!last) return null;
  undoable().set(stack);
  const { key, postId, reviewer } = last;
  if (refusalOf(postId) && unsaved(postId).some((entry) => entry.key === key)) discard([last]);
  else add({ postId, reviewer, undoes: key });
  return postId;
}

export function discard(entries) {
  entries.forEach(remove);
  const isKept = ({ key }) => !entries.some((entry) => entry.key === key);
  undoable().set(undoable().get().filter(isKept));
  changed();
}

/** Sends a post's refused changes again, now that the reviewer has seen what they replace. */
export function insist(postId, seen) {
  for (const entry of unsaved(postId)) put({ ...entry, seen, refusal: null });
  changed();
}

function request({ postId, changes, undoes, key, session, reviewer, seen }) {
  const signature = { key, session, reviewer };
  return undoes
    ? send("POST", `posts/${postId}/review/undo`, { ...signature, undoes })
    : send("PATCH", `posts/${postId}/review`, { ...signature, seen, ...changes });
}

async function deliver(entry) {
  const post = await request(entry).catch((error) => {
    if (!error.isFinal) throw error;
    refuse(entry, error);
  });
  if (!post) return;
  remove(entry);
  announce("saved", { entry, post });
}

function refuse(entry, { status, message }) {
  const others = unsaved(entry.postId);
  const undoing = others.find(({ undoes }) => undoes === entry.key);
  if (status === 404) {
    discard(others);
    toast("That post was deleted, so your change to it is dropped.", { error: true });
  } else if (undoing) discard([entry, undoing]);
  else if (others.some(({ key }) => key === entry.key)) put({ ...entry, refusal: message });
}

async function flush() {
  if (isSending) return;
  isSending = true;
  const next = () => unsaved().find(({ draft, postId }) => !draft && !refusalOf(postId));
  try {
    for (let entry; (entry = next()); announce("outbox")) await deliver(entry);
  } catch {
    // The next pulse tries again.
  } finally {
    isSending = false;
  }
}

export function startOutbox() {
  on("pulse", flush);
  addEventListener("storage", () => announce("outbox"));
  finishDrafts();
}
