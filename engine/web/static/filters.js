import { find, fill, make, refill, toggle } from "./dom.js";
import { on, setFilters, state } from "./state.js";
import { label } from "./words.js";

const groups = () => ({
  hazard: [...state.setup.event_hazards, "unknown"],
  severity: ["severe", "minor", "unknown"],
  review: ["unreviewed", "confirmed"],
  flag: ["needs_help", "second_hand", "old_photo"],
  damage_type: state.setup.damage_types,
});

function group(name, options) {
  const chosen = state.filters.getAll(name);
  const chip = (option) => {
    const next = chosen.includes(option)
      ? chosen.filter((each) => each !== option)
      : [...chosen, option];
    return toggle(label(option), chosen.includes(option), () => setFilters({ [name]: next }));
  };
  return (
    options.length > 0 && make("fieldset", {}, make("legend", {}, label(name)), options.map(chip))
  );
}

function draw() {
  const active = [...new Set(state.filters.keys())].filter((name) => name !== "event");
  const clear = () => setFilters(Object.fromEntries(active.map((name) => [name, []])));
  fill(find("#filter-count"), active.filter((name) => name !== "until").length || null);
  refill(
    find("#filters"),
    Object.entries(groups()).map(([name, options]) => group(name, options)),
    make(
      "p.note",
      {},
      "Filters apply to reports, the timeline and the queue. Incidents and shading cover the whole event.",
    ),
    make("button", { onclick: clear, disabled: !active.length }, "Clear filters"),
  );
}

export function startFilters() {
  on("filters", draw);
  draw();
}
