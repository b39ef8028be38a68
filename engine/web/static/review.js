// Verdicts, undoing them, moving pins, and the keys for all of it.

import { saveReview } from "./api.js";
import { fill, find, make, toast } from "./dom.js";
import { map } from "./map.js";
import { GRADES, openPost, SEVERITIES, showPost, switchOverlay } from "./panel.js";
import { isInQueue, step } from "./queue.js";
import { announce, isPin, on, state } from "./state.js";
import { label } from "./words.js";

const NO_REVIEW = {
  verdict: null,
  hazard: null,
  severity: null,
  fema_grade: null,
  pin: null,
  note: null,
};
const PLACING_ZOOM = 14;
const undoable = [];
let saving = Promise.resolve();

/** Saves run in order, and one that fails stops none after it. */
function inTurn(work) {
  document.body.classList.add("saving");
  saving = saving
    .then(work)
    .catch((error) => toast(`Not saved: ${error.message}`, { error: true }))
    .finally(() => document.body.classList.remove("saving"));
}

/** Applies to the post on screen now, so a second press never reaches one not yet seen. */
function change(changes, { advance = false } = {}) {
  const shown = state.post;
  if (!shown) return;
  inTurn(async () => {
    const isShown = () => state.post?.id === shown.id;
    const before = (isShown() ? state.post : shown).review;
    const post = await saveReview(shown.id, changes);
    if (JSON.stringify(before) !== JSON.stringify(post.review)) undoable.push([shown.id, before]);
    announce("reviewed");
    toast(changes.verdict ? label(changes.verdict) : "Saved", {
      action: make("button", { onclick: undo }, "Undo"),
    });
    if (!isShown()) return;
    // Redrawing for a note would swallow the click that ended it.
    if (Object.keys(changes).join() === "note") {
      state.post = post;
      if (document.activeElement !== find("#note")) find("#note").value = post.review.note ?? "";
    } else showPost(post);
    if (advance && isInQueue() && !(await step(1))) toast("That was the last in this queue.");
  });
}

const decide = (verdict) => change({ verdict }, { advance: true });

function undo() {
  inTurn(async () => {
    if (!undoable.length) return toast("Nothing to undo.");
    const [id, before] = undoable.pop();
    await saveReview(id, before);
    announce("reviewed");
    toast("Undone");
    await openPost(id);
  });
}

function cycle(field, options) {
  if (state.post)
    change({ [field]: options[(options.indexOf(state.post[field]) + 1) % options.length] });
}

let placingId = null;
const isPlacing = () => placingId !== null;

function setPlacing(placing) {
  placingId = placing ? state.post.id : null;
  document.body.classList.toggle("placing", placing);
  find("#placing").reset();
  if (!placing) return document.activeElement.blur();
  const { longitude, latitude } = state.post;
  map.resize();
  const zoom = Math.max(map.getZoom(), isPin(state.post) ? PLACING_ZOOM : 0);
  if (longitude != null) map.jumpTo({ center: [longitude, latitude], zoom });
  map.getCanvas().focus();
}

function place({ lng, lat }) {
  // A pin counts as exact, and from far out a pixel is hundreds of metres.
  if (map.getZoom() < PLACING_ZOOM) {
    map.jumpTo({ center: [lng, lat], zoom: Math.min(map.getZoom() + 3, PLACING_ZOOM) });
    return toast("Zoomed in. Choose the spot again, more closely.");
  }
  setPlacing(false);
  change({ pin: { longitude: lng, latitude: lat } });
}

function placeAsTyped(submit) {
  submit.preventDefault();
  const typed = submit.target.coordinates.value.trim();
  if (!typed) return place(map.getCenter().wrap());
  const [, lat, lng] = (
    typed.match(/^(-?\d+(?:\.\d+)?)(?:\s*,\s*|\s+)(-?\d+(?:\.\d+)?)$/) ?? []
  ).map(Number);
  if (!(Math.abs(lat) <= 90 && Math.abs(lng) <= 180)) {
    return toast("Type latitude, then longitude, in degrees: 29.76, -95.37", { error: true });
  }
  map.jumpTo({ center: [lng, lat], zoom: PLACING_ZOOM });
  place({ lng, lat });
}

const move = () => state.post && setPlacing(true);
const showKeys = () => find("#keys").showModal();

const KEYS = [
  [["j"], "Next in the queue", () => inTurn(() => step(1))],
  [["k"], "Previous", () => inTurn(() => step(-1))],
  [["c"], "Confirm, and go on", () => decide("confirmed")],
  [["x"], "Reject, and go on", () => decide("rejected")],
  [["h"], "Change the hazard", () => cycle("hazard", state.setup.event_hazards)],
  [["s"], "Change the severity", () => cycle("severity", SEVERITIES)],
  [
    ["1", "2", "3", "4"],
    `FEMA grade: ${GRADES.join(", ")}`,
    (key) => change({ fema_grade: GRADES[key - 1] }),
  ],
  [["m"], "Move the pin, or place the post", move],
  [["n"], "Write a note", () => state.post && find("#note").focus()],
  [["o"], "Show or hide the damage overlay", switchOverlay],
  [["u"], "Undo", undo],
  [["escape"], "Close the report", () => showPost(null)],
  [["?"], "These keys", showKeys],
];

function press(event) {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey || find("#keys").open) return;
  if (isPlacing()) {
    if (key === "escape") setPlacing(false);
    if (key === "enter" && event.target === map.getCanvas()) find("#placing").requestSubmit();
    return;
  }
  if (event.target.matches("input, select")) {
    if (event.target.id === "note" && ["enter", "escape"].includes(key)) event.target.blur();
    return;
  }
  const action = KEYS.find(([keys]) => keys.includes(key))?.[2];
  // A key held down must not decide a run of reports unseen.
  if (!action || event.repeat) return;
  event.preventDefault();
  action(key);
}

export function startReview() {
  on("verdict", decide);
  on("change", change);
  on("clear", () => change(NO_REVIEW));
  on("move", move);
  on("place", place);
  on("post", (post) => isPlacing() && post?.id !== placingId && setPlacing(false));
  addEventListener("keydown", press);
  find("#note").onchange = ({ target }) => change({ note: target.value || null });
  find("#placing").onsubmit = placeAsTyped;
  find("#cancel-placing").onclick = () => setPlacing(false);
  find("#show-keys").onclick = showKeys;
  find("#keys button").onclick = () => find("#keys").close();
  fill(
    find("#keys dl"),
    KEYS.map(([keys, meaning]) => [
      make(
        "dt",
        {},
        keys.map((key) => make("kbd", {}, label(key))),
      ),
      make("dd", {}, meaning),
    ]),
  );
}
