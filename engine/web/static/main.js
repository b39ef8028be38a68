import { get } from "./api.js";
import { fill, find, make, toast } from "./dom.js";
import { startFilters } from "./filters.js";
import { startIncidents } from "./incidents.js";
import { startLegend } from "./legend.js";
import { firstTiles, loadPlaces, startMap } from "./map.js";
import { openPost } from "./panel.js";
import { startQueue } from "./queue.js";
import { startReview } from "./review.js";
import { on, state } from "./state.js";
import { startStatus } from "./status.js";
import { startTimeline } from "./timeline.js";

const FILTERS = ["event", "hazard", "severity", "review", "flag", "damage_type", "since", "until"];

function showTab(name) {
  document.body.dataset.tab = name;
  for (const button of document.querySelectorAll("nav button")) {
    button.ariaPressed = String(button.dataset.tab === name);
  }
}

function startHeader({ events, event }) {
  document.title = `${event} · damagemap`;
  const select = fill(
    find("#event"),
    events.map((name) => new Option(name, name, false, name === event)),
  );
  select.onchange = () => location.assign(`?${new URLSearchParams({ event: select.value })}`);
  find("nav").onclick = ({ target }) =>
    showTab(target.closest("button")?.dataset.tab ?? document.body.dataset.tab);
  on("tab", showTab);
  showTab("incidents");
}

async function start() {
  const event = state.filters.get("event");
  state.setup = await get("setup", event ? { event } : {});
  if (!state.setup.event) {
    return fill(
      find("main"),
      make("p.empty", {}, "There are no events yet. Add posts with `damagemap run`, then reload."),
    );
  }
  // Mail and chat programs add parameters of their own to links.
  state.filters = new URLSearchParams(
    [...state.filters].filter(([name]) => FILTERS.includes(name)),
  );
  state.filters.set("event", state.setup.event);
  startHeader(state.setup);
  on("open", openPost);
  await startMap();
  for (const part of [startLegend, startFilters, startQueue, startReview]) part();
  // These read the whole event, and in a large one would hold up the tiles.
  await firstTiles();
  for (const part of [startIncidents, startStatus, loadPlaces, startTimeline]) part();
}

const complain = (error) => toast(error.message, { error: true });
addEventListener("unhandledrejection", ({ reason }) => complain(reason));
on("map-error", (error) => toast(`Part of the map is missing: ${error.message}`, { error: true }));
start();
