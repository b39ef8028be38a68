// Verdicts, notes and undoing them, and the keys for all of it.

import { GRADES, SEVERITIES } from "./controls.js";
import { fill, find, key, make, toast } from "./dom.js";
import { draftNote, finishDrafts, refusalOf, submit, undo } from "./outbox.js";
import { closePanel, isReady, openPost, seenVersion, shownReview } from "./panel.js";
import { isPlacing, startPlacing } from "./placing.js";
import { askName, reviewerName } from "./reviewer.js";
import { announce, on, setView, state } from "./state.js";
import { isInQueue, step } from "./stepping.js";
import { describe, label } from "./words.js";

function obstacle() {
  if (!state.setup.may_review) return "This map can only read.";
  if (find("#post").hidden) return "Open a report first.";
  if (!isReady()) return "Not applied, since the report was still opening.";
  return refusalOf(state.post.id) && "First discard or save your earlier change.";
}

/** Runs `apply` on the post that is on the screen now, once the reviewer has a name. */
async function onShownPost(apply) {
  if (obstacle()) return toast(obstacle());
  const [{ id }, seen] = [state.post, seenVersion()];
  if (reviewerName() || (await askName())) apply(id, seen);
  else toast("Not saved, since a review needs your name.");
}

const change = (changes) => onShownPost((id, seen) => submit(id, seen, changes));

const decide = (verdict) =>
  onShownPost((id, seen) => {
    submit(id, seen, { verdict });
    if (isInQueue()) step(1);
  });

const clear = () =>
  change(Object.fromEntries(Object.keys(shownReview()).map((name) => [name, null])));

function cycle(field, options) {
  const current = state.post && (shownReview()[field] ?? state.post[field]);
  change({ [field]: options[(options.indexOf(current) + 1) % options.length] });
}

function markCall(help_status) {
  if (state.post && !state.post.help_status) toast("This post is not a call for help.");
  else change({ help_status });
}

function undoLast() {
  const postId = undo();
  if (postId) openPost(postId);
  else toast("Nothing to undo.");
}

function search() {
  setView({ tab: "search" });
  find("#words").select();
}

const showKeys = () => find("#keys").showModal();

const KEYS = [
  [["j"], "Next in the list", () => step(1)],
  [["k"], "Previous", () => step(-1)],
  [["c"], "Confirm, and go on", () => decide("confirmed")],
  [["x"], "Reject, and go on", () => decide("rejected")],
  [["p"], "The call for help is passed on", () => markCall("passed_on")],
  [["r"], "The call for help is resolved", () => markCall("resolved")],
  [["h"], "Change the hazard", () => cycle("hazard", state.setup.event_hazards)],
  [["s"], "Change the severity", () => cycle("severity", SEVERITIES)],
  [
    ["1", "2", "3", "4"],
    `FEMA grade: ${GRADES.join(", ")}`,
    (digit) => change({ fema_grade: GRADES[digit - 1] }),
  ],
  [["m"], "Move the pin, or place the post", () => announce("move")],
  [["n"], "Write a note", () => find("#note").focus()],
  [["o"], "Show or hide the damage overlay", () => announce("overlay")],
  [["u"], "Undo", undoLast],
  [["/"], "Search", search],
  [["escape"], "Close the report", closePanel],
  [["?"], "These keys", showKeys],
];

function press(event) {
  const name = event.key?.toLowerCase();
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (hasModifier || event.isComposing || find("dialog[open]") || isPlacing()) return;
  if (event.target.matches("input, select")) {
    const isDone = name === "escape" || (name === "enter" && event.target.id === "note");
    return isDone && event.target.blur();
  }
  const action = KEYS.find(([keys]) => keys.includes(name))?.[2];
  // A key held down must not decide a run of reports unseen.
  if (!action || event.repeat) return;
  event.preventDefault();
  action(name);
}

function startNotes() {
  const note = find("#note");
  let seen;
  note.onfocus = async () => {
    // The field does not follow the database while it is in use.
    seen = seenVersion();
    if (reviewerName()) return;
    note.blur();
    if (await askName()) note.focus();
  };
  note.oninput = () => draftNote(state.post.id, seen, note.value || null);
  note.onblur = finishDrafts;
}

export function startReview() {
  on("verdict", decide);
  on("change", change);
  on("clear", clear);
  on("move", () =>
    state.post && state.setup.may_review ? startPlacing(change) : toast(obstacle()),
  );
  on("saved", ({ entry }) =>
    toast(entry.undoes ? "Undone" : `Saved. ${describe(entry.changes)}`.slice(0, 90)),
  );
  addEventListener("keydown", press);
  startNotes();
  find("#undo").onclick = (click) => click.detail > 1 || undoLast();
  find("#show-keys").onclick = showKeys;
  find("#keys button").onclick = () => find("#keys").close();
  fill(
    find("#keys dl"),
    KEYS.map(([keys, meaning]) => [
      make(
        "dt",
        {},
        keys.map((name) => key(label(name))),
      ),
      make("dd", {}, meaning),
    ]),
  );
}
