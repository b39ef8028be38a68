// Reports over time. Dragging across bars, or pressing one, filters the map to that time.

import { get } from "./api.js";
import { fill, find, make } from "./dom.js";
import { follow } from "./live.js";
import { on, setFilters, state } from "./state.js";
import { count, day, joined, time } from "./words.js";

const LABEL_WIDTH_PX = 52;
let data = null;
let loadedFor = null;
let anchor = 0;

function isChosen(bar) {
  const [since, until] = ["since", "until"].map((name) => Date.parse(state.filters.get(name)));
  return !(Date.parse(bar.until) <= since || Date.parse(bar.since) >= until);
}

function choose(one, other) {
  const [first, last] = [Math.min(one, other), Math.max(one, other)];
  setFilters({ since: [data.bars[first].since], until: [data.bars[last].until] });
}

function startDrag(down) {
  const chart = down.currentTarget;
  const { left, width } = chart.getBoundingClientRect();
  const last = data.bars.length - 1;
  const indexAt = ({ clientX }) =>
    Math.max(0, Math.min(last, Math.floor(((clientX - left) / width) * (last + 1))));
  if (!down.shiftKey) anchor = indexAt(down);
  chart.setPointerCapture(down.pointerId);
  chart.onpointermove = (move) =>
    [...chart.children].forEach((bar, index) =>
      bar.classList.toggle("outside", (index - anchor) * (index - indexAt(move)) > 0),
    );
  const stop = () => (chart.onpointermove = chart.onpointerup = null);
  chart.onpointerup = (up) => (stop(), choose(anchor, indexAt(up)));
  chart.onpointercancel = () => (stop(), draw());
}

function drawBar(bar, index, tallest) {
  const part = (kind, value) =>
    make(`i.${kind}`, { style: { height: `${(value / tallest) * 100}%` } });
  const description = `${time(bar.since)}: ${count(bar.reports, "report")}, ${bar.severe} severe`;
  const pressByKey = ({ detail, shiftKey }) =>
    detail || choose((anchor = shiftKey ? anchor : index), index);
  return make(
    isChosen(bar) ? "button" : "button.outside",
    { title: description, ariaLabel: description, onclick: pressByKey },
    part("all", bar.all),
    part("matching", bar.reports),
    part("severe", bar.severe),
  );
}

function axis(bars) {
  const barsPerLabel = (LABEL_WIDTH_PX * bars.length) / find("#timeline").clientWidth;
  const starts = [...bars.keys()].filter(
    (index) => !index || day(bars[index].since) !== day(bars[index - 1].since),
  );
  let next = bars.length + 0.2 * barsPerLabel;
  const fitting = starts
    .reverse()
    .filter((index) => next - index >= barsPerLabel && ((next = index), true));
  return fitting.map((index) =>
    make("span", { style: { left: `${(index / bars.length) * 100}%` } }, day(bars[index].since)),
  );
}

function draw() {
  if (!data) return;
  const { bars, hours_per_bar: hours, left_out } = data;
  find("#timeline").hidden = !bars.length;
  if (!bars.length) return;
  const [since, until] = ["since", "until"].map((name) => state.filters.get(name));
  const total = bars.filter(isChosen).reduce((sum, bar) => sum + bar.reports, 0);
  const tallest = Math.max(...bars.map((bar) => bar.all));
  const step = hours < 24 ? `${hours}-hour` : `${hours / 24}-day`;
  const about =
    since && until
      ? `${time(since)} to ${time(until)}`
      : joined(
          `${step} bars, dark where severe`,
          state.setup.timezone,
          left_out && `${left_out} undated or far outside`,
        );
  fill(
    find("#timeline"),
    make(
      "p",
      {},
      make("b", {}, count(total, "report")),
      make("span", {}, about),
      make(
        "button.link",
        { disabled: !since, onclick: () => setFilters({ since: [], until: [] }) },
        since ? "Show all" : "Drag to filter",
      ),
    ),
    make(
      "div.bars",
      { onpointerdown: startDrag },
      bars.map((bar, index) => drawBar(bar, index, tallest)),
    ),
    make("div.axis", {}, axis(bars)),
  );
}

const query = () => [...state.filters].filter(([name]) => !["since", "until"].includes(name));

const load = follow(
  () => get("timeline", (loadedFor = query())),
  (loaded) => {
    data = loaded;
    draw();
  },
);

export function startTimeline() {
  on("filters", () => (String(query()) === String(loadedFor) ? draw() : load()));
  new ResizeObserver(() => requestAnimationFrame(draw)).observe(find("main"));
  load();
}
