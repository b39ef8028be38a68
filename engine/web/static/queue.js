// The list under review. Rows stay after a verdict, so that the reviewer can step back to them.

import { get, getFiltered, latest } from "./api.js";
import { fill, find, make, refill } from "./dom.js";
import { openPost } from "./panel.js";
import { announce, on, state } from "./state.js";
import { flagTags, title, verdictTag } from "./tags.js";
import { joined, time } from "./words.js";

const PAGE = 50;
let rows = [];
let hasMore = false;
/** One incident's or spot's reports, in place of the whole event's. */
let scope = null;

const position = () => rows.findIndex((row) => row.id === state.post?.id);
const where = (row) => row.place_name ?? (row.location_precision ? null : "Unlocated");

function drawRow(row) {
  return make(
    "button.row",
    { onclick: () => openPost(row.id), ariaCurrent: String(row.id === state.post?.id) },
    make("h3", {}, title(row), verdictTag(row.review) || flagTags(row)[0]),
    make("p.words", { dir: "auto" }, row.text),
    make(
      "p.note",
      {},
      joined(row.created_at && time(row.created_at), where(row), row.has_photo && "Photo"),
    ),
  );
}

function draw() {
  fill(find("#scope"), scope && `${scope.name} ✕`).hidden = !scope;
  refill(
    find("#rows"),
    rows.length ? rows.map(drawRow) : make("p.empty", {}, "Nothing in this queue."),
    hasMore && make("button.more", { onclick: () => load(rows) }, "Show more"),
  );
}

const load = latest(
  async (kept = []) => {
    const last = kept.at(-1);
    const after = last && { after_urgency: last.urgency, after_id: last.id };
    const parameters = { queue: find("#queue").value, limit: PAGE, ...scope?.parameters, ...after };
    // Incidents ignore the filters, and so does the list of an incident's reports.
    const page = await (parameters.incident
      ? get("posts", { event: state.setup.event, ...parameters })
      : getFiltered("posts", parameters));
    return [kept, page];
  },
  ([kept, page]) => {
    rows = [...kept, ...page.filter(({ id }) => !kept.some((row) => row.id === id))];
    hasMore = page.length === PAGE;
    draw();
  },
);

/** Opens the next or previous row. False at either end. */
export async function step(direction) {
  announce("tab", "review");
  if (hasMore && position() + direction >= rows.length) await load(rows);
  const row = rows[position() + direction];
  if (row) await openPost(row.id);
  return Boolean(row);
}

export const isInQueue = () => document.body.dataset.tab === "review" && position() >= 0;

async function show(queue, newScope) {
  find("#queue").value = queue;
  scope = newScope;
  announce("tab", "review");
  await load();
  find("#review").scrollTo(0, 0);
}

function follow(post) {
  const row = rows.find(({ id }) => id === post?.id);
  if (row) {
    const { status, hazard, severity, flags, place_name, location_precision } = post;
    Object.assign(row, {
      status,
      hazard,
      severity,
      flags,
      place_name,
      location_precision,
      review: post.review.verdict,
    });
  }
  draw();
  find('#rows [aria-current="true"]')?.scrollIntoView({ block: "nearest" });
}

export function startQueue() {
  find("#queue").onchange = ({ target }) => {
    show(target.value, scope);
    target.blur();
  };
  find("#scope").onclick = () => {
    const wasIncident = scope.parameters.incident;
    show("unreviewed", null);
    if (wasIncident) announce("tab", "incidents");
  };
  on("queue", (queue) => show(queue, null));
  on("scope", async (newScope) => {
    await show("all", newScope);
    if (rows.length) openPost(rows[0].id);
  });
  on("filters", () => load());
  on("reports", () => isInQueue() || rows.length > PAGE || load());
  on("post", follow);
  load();
}
