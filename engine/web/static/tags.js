// The small marks that lists and the report panel share.

import { make } from "./dom.js";
import { colourOf } from "./state.js";
import { headline, label, split } from "./words.js";

const STATUSES = {
  pending: "Not analyzed yet",
  failed: "Could not be analyzed",
  unread: "Unread: in another language",
  no_damage: "No damage",
};

export const tag = (text, kind = "plain") => make(`span.tag.${kind}`, {}, text);

export const title = (post) => [
  make("i.mark.dot", {
    style: { "--colour": post.status in STATUSES ? "#98a2b3" : colourOf(post.hazard) },
  }),
  STATUSES[post.status] ?? headline(post),
];

export const verdictTag = (verdict) => verdict && tag(label(verdict), verdict);

export const flagTags = (post) =>
  split(post.flags).map((flag) =>
    flag === "needs_help" ? tag("Asks for help", "urgent") : tag(label(flag), "caution"),
  );
