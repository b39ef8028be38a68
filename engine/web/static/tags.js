// The small marks that lists and the report panel share.

import { make } from "./dom.js";
import { colourOf } from "./state.js";
import { headline, HELP_STATES, label, split } from "./words.js";

const STATUSES = {
  pending: "Not analyzed yet",
  failed: "Could not be analyzed",
  unread: "In a language not read",
  no_damage: "No damage found",
};
const FLAGS = {
  casualties: ["Deaths or injuries", "urgent"],
  second_hand: ["Second-hand", "caution"],
};

export const tag = (text, kind = "plain") => make(`span.tag.${kind}`, {}, text);

export const title = (post) => [
  make("i.mark.dot", {
    style: { "--colour": post.status in STATUSES ? "#98a2b3" : colourOf(post.hazard) },
  }),
  make("span", {}, STATUSES[post.status] ?? headline(post)),
];

export const verdictTag = (verdict) => verdict && tag(label(verdict), verdict);

export const helpTag = (status) =>
  status && tag(HELP_STATES[status], { open: "urgent", passed_on: "caution" }[status]);

export const flagTags = (post) =>
  split(post.flags)
    .filter((flag) => flag !== "needs_help")
    .map((flag) => tag(...(FLAGS[flag] ?? [label(flag), "caution"])));
