// The parts of the panel that review a post, and that show who has done what to it.

import { button, key, make, toggle } from "./dom.js";
import { section } from "./evidence.js";
import { discard, insist, refusalOf, unsaved } from "./outbox.js";
import { askName, reviewerName } from "./reviewer.js";
import { announce, state } from "./state.js";
import { describe, HELP_STATES, joined, label, time } from "./words.js";

export const GRADES = ["affected", "minor", "major", "destroyed"];
export const SEVERITIES = ["minor", "severe"];

/** The second click of a double click was meant for whatever was there before. */
const command = (name, detail) => (click) => click.detail > 1 || announce(name, detail);

function choices(name, shortcut, field, options, chosen) {
  const chip = (option) =>
    toggle(
      label(option),
      option === chosen,
      command("change", { [field]: option === chosen ? null : option }),
    );
  return make(
    "div.choices",
    { role: "group", ariaLabel: name },
    make("span", {}, name, key(shortcut)),
    make("div", {}, options.map(chip)),
  );
}

const callStatus = (post, review) => review.help_status ?? post.help_status;

export function call(post, review) {
  const status = callStatus(post, review);
  if (!status || status === "dismissed" || review.verdict === "rejected") return null;
  const chip = (value, ...text) =>
    toggle(text, status === value, command("change", { help_status: value }));
  return make(
    `div.call.${status}`,
    {},
    make("b", {}, HELP_STATES[status]),
    state.setup.may_review && [
      button("Not a call", command("change", { help_status: "dismissed" }), "link"),
      make(
        "div",
        {},
        chip("open", "Open"),
        chip("passed_on", "Passed on", key("P")),
        chip("resolved", "Resolved", key("R")),
      ),
    ],
  );
}

export function corrections(post, review) {
  const isCall = ![undefined, null, "dismissed"].includes(callStatus(post, review));
  const rejected = review.verdict === "rejected";
  const asCall = { help_status: "open", ...(rejected && { verdict: null }) };
  return section(
    ["Review", reviewerName() && button(`as ${reviewerName()}`, askName, "link")],
    choices("Hazard", "H", "hazard", state.setup.event_hazards, review.hazard),
    choices("Severity", "S", "severity", SEVERITIES, review.severity),
    choices("FEMA", "1–4", "fema_grade", GRADES, review.fema_grade),
    make(
      "p.actions",
      {},
      (!isCall || rejected) && button("Mark as a call for help", command("change", asCall), "link"),
      Object.values(review).some(Boolean) && button("Clear review", command("clear"), "link"),
    ),
  );
}

export function verdicts(post, review) {
  const verdict = (value, text, shortcut) =>
    make(
      `button.${value}`,
      { ariaPressed: String(review.verdict === value), onclick: command("verdict", value) },
      text,
      key(shortcut),
    );
  const isReport = !post || post.status === "damage" || review.verdict;
  return [
    verdict("confirmed", isReport ? "Confirm" : "Promote", "C"),
    verdict("rejected", "Reject", "X"),
    button([post && post.longitude == null ? "Place" : "Move", key("M")], command("move")),
  ];
}

function changeText({ fields, after, undoes }) {
  const what = describe(Object.fromEntries(fields.map((field) => [field, after[field]])));
  return undoes ? `Undid a change. ${what}` : what || "No change";
}

const line = (change) =>
  make(
    "li",
    {},
    make("span.note", {}, joined(change.reviewer, time(change.changed_at))),
    make("p", { dir: "auto" }, changeText(change)),
  );

export const history = ({ history }) =>
  history.length > 0 && section("History", make("ol.history", {}, history.toReversed().map(line)));

/** A refused change beside what it ran into, or else who last changed the post or has it open. */
export function standing(post) {
  const refused = refusalOf(post.id);
  const last = post.history.at(-1);
  if (!refused) {
    const holder = state.claims.get(post.id);
    return [
      holder && make("p.missing", {}, `${holder} has this post open too.`),
      last && make("ol.history.latest", {}, line(last)),
    ];
  }
  const mine = unsaved(post.id);
  const theirs = post.history.filter(({ id }) => id > refused.seen);
  return make(
    "div.conflict",
    { role: "alert" },
    make("b", {}, `${refused.undoes ? "Not undone" : "Not saved"}. ${refused.refusal}`),
    make(
      "ol.history",
      {},
      (theirs.length ? theirs : post.history.slice(-1)).map(line),
      !refused.undoes &&
        make(
          "li",
          {},
          make("span.note", {}, "Yours"),
          make("p", {}, describe(Object.assign({}, ...mine.map(({ changes }) => changes)))),
        ),
    ),
    refused.undoes
      ? button("Leave it as it is", () => discard([refused]))
      : [
          button("Discard mine", () => discard(mine)),
          button("Save mine anyway", () => insist(post.id, post.version)),
        ],
  );
}
