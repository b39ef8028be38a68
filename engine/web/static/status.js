// Counts and freshness. Polling them is also how the page learns of new reports.

import { get } from "./api.js";
import { fill, find, make, refill } from "./dom.js";
import { announce, on, state } from "./state.js";
import { ago, count, fullTime, number, shortNumber } from "./words.js";

const POLL_MS = 5000;
const AFTER_VERDICT_MS = 700;
let shown;
let timer;

function drawCounts(status) {
  const figure = (value, name, queue, kind = "plain") =>
    make(
      `button.figure.${kind}`,
      { onclick: () => announce("queue", queue) },
      make("b", { title: number(value) }, shortNumber(value)),
      name,
    );
  refill(
    find("#counts"),
    figure(status.reports, "reports", "all"),
    figure(status.needs_help, "ask for help", "needs_help", status.needs_help ? "urgent" : "plain"),
    figure(status.unlocated, "unlocated", "unlocated"),
    figure(status.unreviewed, "to review", "unreviewed"),
  );
}

function drawFreshness(status) {
  const item = (kind, text, title = "") => make(`span.${kind}`, { title }, text);
  const moment = (kind, name, at) => at && item(kind, `${name} ${ago(at)}`, fullTime(at));
  fill(
    find("#freshness"),
    item("wide-only", count(status.posts, "post")),
    item(
      status.pending ? "warning" : "plain",
      `${number(status.pending)} pending`,
      "Not analyzed yet",
    ),
    status.failed > 0 &&
      make(
        "button.warning",
        { onclick: () => announce("queue", "failed") },
        `${number(status.failed)} failed`,
      ),
    status.layers_error && item("warning", "Layers are out of date", status.layers_error),
    status.newest_post_at &&
      item(
        "wide-only",
        `Newest post ${fullTime(status.newest_post_at)}`,
        ago(status.newest_post_at),
      ),
    moment("live", "Updated", status.updated_at),
  );
}

async function poll() {
  const status = await get("status", { event: state.setup.event }).catch((error) => {
    fill(find("#freshness"), make("span.warning", {}, `Not up to date: ${error.message}`));
  });
  schedule(POLL_MS);
  if (!status) return;
  drawCounts(status);
  drawFreshness(status);
  const changed = (...names) => shown && names.some((name) => shown[name] !== status[name]);
  if (changed("updated_at", "reports")) announce("reports");
  if (changed("layers_at")) announce("layers");
  shown = status;
}

function schedule(delay) {
  clearTimeout(timer);
  timer = setTimeout(() => (document.hidden ? schedule(POLL_MS) : poll()), delay);
}

export function startStatus() {
  on("reviewed", () => schedule(AFTER_VERDICT_MS));
  poll();
}
