// The open post. A change applies only to a post that is on the screen, and has been for a moment.

import { get, send } from "./api.js";
import * as controls from "./controls.js";
import { fill, find, make } from "./dom.js";
import { content, evidence, location } from "./evidence.js";
import { connection, follow } from "./live.js";
import { finishDrafts, pendingChanges, refusalOf, unsaved } from "./outbox.js";
import { reviewerName, session } from "./reviewer.js";
import { announce, on, setView, state } from "./state.js";
import { tag, title, verdictTag } from "./tags.js";

// Longer than the gap in a double click or a bounced key, and shorter than reading a post.
const SETTLE_MS = 400;
const PHOTO_WAIT_MS = 5000;
// Another reviewer's change counts as seen once it has been on the screen for this long.
const NOTICE_MS = 1500;
const CLAIM_MS = 5000;
const RENEW_MS = 60_000;
const REMEMBERED = 50;

/** Recent posts, so that a reviewer can step back to them during an outage. */
const recent = new Map();
let placeholder = null;
let overlaid = true;
let showing = { isReady: false, seen: 0 };
let claimedAt = 0;

export const openId = () => Number(state.view.post) || null;
export const isReady = () => Boolean(state.post) && showing.isReady;
export const seenVersion = () => showing.seen;
export const shownReview = () => ({ ...state.post.review, ...pendingChanges(state.post.id) });

function draw() {
  const { post } = state;
  const review = post ? shownReview() : {};
  const { may_review } = state.setup;
  find("#post").hidden = !post && !placeholder;
  find("#post").ariaBusy = String(!isReady());
  fill(find("#post h2"), post && title(post));
  const waiting = openId() && connection.error && "It will open when the server answers again.";
  fill(
    find("#post .body"),
    post
      ? [
          make("div.standing", {}, controls.standing(post)),
          make("div", {}, controls.call(post, review)),
          make("div", {}, content(post, overlaid)),
          location(post),
          make("div", {}, evidence(post)),
          may_review && controls.corrections(post, review),
          post.history.length > 1 && controls.history(post),
        ]
      : make("p.empty", {}, waiting || placeholder),
  );
  const isUnsaved = post && unsaved(post.id).length > 0;
  fill(find("#verdict"), isUnsaved ? tag("Not saved", "caution") : verdictTag(review.verdict));
  fill(find("#verdicts"), controls.verdicts(post, review));
  find("#post footer").hidden = !may_review;
  find("#verdicts").disabled = !isReady() || Boolean(refusalOf(post.id));
  const note = find("#note");
  note.disabled = !post;
  const isTyping = document.activeElement === note && document.hasFocus();
  if (!post || !isTyping) note.value = review.note ?? "";
}

/** Takes the post off the screen at once, before the next one is known. */
export function clearPanel(message = "Opening…") {
  find("#note").blur();
  if (unsaved().some((entry) => entry.draft && entry.session === session)) finishDrafts();
  state.post = null;
  placeholder = message;
  showing = { isReady: false, seen: 0 };
  setView({ post: null });
  draw();
  announce("post");
}

async function settle(mine) {
  const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const photo = find("#post img")?.decode();
  await Promise.race([photo?.catch(() => {}), wait(PHOTO_WAIT_MS)]);
  await wait(SETTLE_MS);
  mine.isReady = true;
  draw();
}

function remember(post) {
  if (recent.get(post.id)?.version > post.version) return recent.get(post.id);
  recent.delete(post.id);
  recent.set(post.id, post);
  if (recent.size > REMEMBERED) recent.delete(recent.keys().next().value);
  return post;
}

function show(loaded) {
  const post = remember(loaded);
  if (post.id !== openId()) return;
  const [isNew, mine] = [!state.post, showing];
  state.post = post;
  draw();
  announce("post");
  if (isNew) {
    mine.seen = post.version;
    find("#post .body").scrollTop = 0;
    settle(mine);
    announce("opened", post);
  } else if (post.version > mine.seen) {
    setTimeout(() => (mine.seen = Math.max(mine.seen, post.version)), NOTICE_MS);
  }
}

const reload = follow(
  async () => {
    const id = openId();
    return (
      id &&
      get(`posts/${id}`).catch((error) => {
        if (error.isFinal) return { id, isGone: true };
        if (!state.post && recent.has(id)) show(recent.get(id));
        throw error;
      })
    );
  },
  (post) => {
    if (!post || post.id !== openId()) return;
    if (!post.isGone && post.event === state.setup.event) return show(post);
    recent.delete(post.id);
    clearPanel("This post is not in the event any more.");
  },
);

/** Asks for the first of these posts that no other reviewer has open, and gives it or null. */
export function claim(candidates, undecided = false) {
  claimedAt = Date.now();
  const request = { session, reviewer: reviewerName(), candidates, undecided };
  return send("POST", "claims", request, CLAIM_MS);
}

// A claim only spares reviewers double work, so one that fails is no fault.
const claimOpenPost = () => claim(openId() ? [openId()] : []).catch(() => {});

export function openPost(id, claimed) {
  if (id === state.post?.id) return;
  clearPanel();
  setView({ post: String(id) });
  if (claimed) return show(claimed);
  if (connection.error && recent.has(id)) show(recent.get(id));
  draw();
  claimOpenPost();
  reload();
}

export function closePanel() {
  clearPanel(null);
  claimOpenPost();
}

export function startPanel() {
  on("open", openPost);
  on("saved", ({ post }) => show(post));
  on("overlay", () => ((overlaid = !overlaid), draw()));
  on("named", claimOpenPost);
  on("pulse", ({ claims }) => {
    const others = claims.filter((each) => each.session !== session);
    state.claims = new Map(others.map((each) => [each.post_id, each.reviewer ?? "Someone"]));
  });
  for (const name of ["outbox", "health", "named"]) on(name, draw);
  for (const name of ["pointerdown", "keydown"]) {
    addEventListener(
      name,
      () => state.post && Date.now() - claimedAt > RENEW_MS && claimOpenPost(),
    );
  }
  addEventListener("pagehide", () => openId() && claim([]).catch(() => {}));
  find("#close").onclick = closePanel;
  if (openId()) openPost(openId());
}
