import { get } from "./api.js";
import { fill, find, make, option, toast } from "./dom.js";
import { startFilters } from "./filters.js";
import { startLegend } from "./legend.js";
import { follow, startPolling } from "./live.js";
import { firstView, startAreas, startMap } from "./map.js";
import { shadingName } from "./mapstyle.js";
import { startOutbox } from "./outbox.js";
import { startPanel } from "./panel.js";
import { startQueue } from "./queue.js";
import { startRanks } from "./ranks.js";
import { startReview } from "./review.js";
import { announce, on, setFilters, setView, state } from "./state.js";
import { startStatus } from "./status.js";
import { startStepping } from "./stepping.js";
import { startTimeline } from "./timeline.js";

const RETRY_MS = 2000;
const tabs = [...document.querySelectorAll("nav button")];
const addressOf = (event) => `?${new URLSearchParams({ event })}`;

function showTab() {
  document.body.dataset.tab = state.view.tab;
  for (const tab of tabs) tab.ariaPressed = String(tab.dataset.tab === state.view.tab);
}

function showEvents() {
  const { events, event, is_invented } = state.setup;
  fill(
    find("#event"),
    events.map((name) => option(name, name)),
  ).value = event;
  find("#invented").hidden = !is_invented;
}

function startFrame() {
  const { event, is_mostly_coarse, shadings } = state.setup;
  const first = is_mostly_coarse ? "places" : "incidents";
  const isTab = tabs.some(({ dataset }) => dataset.tab === state.view.tab);
  setFilters({ event: [event] });
  setView({
    tab: isTab ? state.view.tab : first,
    marks: state.view.marks ?? first,
    shading:
      state.view.shading ??
      (is_mostly_coarse || !shadings.length ? "none" : shadingName(shadings[0])),
  });
  for (const element of tabs) {
    const { tab } = element.dataset;
    element.onclick = () => {
      setView({ tab, ...(["places", "incidents"].includes(tab) && { marks: tab }) });
      if (tab === "search" && !state.view.q) find("#words").focus();
    };
  }
  find("#event").onchange = ({ target }) => location.assign(addressOf(target.value));
  const update = (setup) => ((state.setup = setup), announce("setup"));
  for (const field of ["events", "layers_at"]) follow(() => get("setup", { event }), update, field);
  on("view", showTab);
  on("setup", showEvents);
  showTab();
  showEvents();
}

/** Says what is in the way until there is an event to show. */
async function waitForEvent() {
  const event = state.filters.get("event");
  for (;;) {
    const setup = await get("setup", event ? { event } : {}).catch((error) => error);
    find("#obstacle").hidden = Boolean(setup.event);
    if (setup.event) return setup;
    const { events = [] } = setup.isFinal ? await get("setup").catch(() => ({})) : {};
    fill(
      find("#obstacle"),
      make("p", {}, setup.message ?? "There are no events yet. Add posts with “damagemap run”."),
      events.map((name) => make("a", { href: addressOf(name) }, `Open ${name}`)),
    );
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

async function start() {
  state.setup = await waitForEvent();
  startFrame();
  find("#key").open = matchMedia("(min-width: 1251px) and (min-height: 600px)").matches;
  await startMap();
  const parts = [
    startPanel,
    startLegend,
    startFilters,
    startQueue,
    startStepping,
    startReview,
    startOutbox,
  ];
  for (const part of parts) part();
  // These read the whole event, and in a large one would hold up the tiles.
  await firstView;
  for (const part of [startStatus, startRanks, startAreas, startTimeline, startPolling]) part();
}

addEventListener("unhandledrejection", ({ reason }) => toast(reason.message, { error: true }));
start();
