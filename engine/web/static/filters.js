import { get } from "./api.js";
import { fill, find, make, option, select, toggle } from "./dom.js";
import { follow } from "./live.js";
import { LEVELS } from "./ranks.js";
import { activeFilters, clearFilters, on, onChange, setFilters, state } from "./state.js";
import { label, language } from "./words.js";

const FLAGS = {
  needs_help: "Call for help",
  casualties: "Deaths or injuries",
  old_photo: "Old photo",
};
let places = [];

const groups = () => [
  ["hazard", "Hazard", [...state.setup.event_hazards, "unknown"]],
  ["severity", "Severity", ["severe", "minor", "unknown"]],
  [
    "first_hand",
    "Source",
    ["true", "false"],
    (value) => (value === "true" ? "First-hand" : "Second-hand"),
  ],
  ["flag", "Marked as", Object.keys(FLAGS), (flag) => FLAGS[flag] ?? label(flag)],
  ["help_status", "Call for help", ["open", "passed_on", "resolved"]],
  ["review", "Review", ["unreviewed", "confirmed"]],
  ["language", "Language", state.languages ?? [], language],
  ["damage_type", "Kind of damage", state.setup.damage_types],
];

const fieldset = (legend, ...children) =>
  make("fieldset", {}, make("legend", {}, legend), children);

function group([name, legend, options, text = label]) {
  const chosen = state.filters.getAll(name);
  const chip = (value) => {
    const others = name === "first_hand" ? [] : chosen.filter((each) => each !== value);
    const next = chosen.includes(value) ? others : [...others, value];
    return toggle(text(value), chosen.includes(value), () => setFilters({ [name]: next }));
  };
  const all = [...new Set([...options, ...chosen])];
  return all.length > 0 && fieldset(legend, all.map(chip));
}

function placePicker() {
  const chosen = state.filters.get("place") ?? "";
  const named = ({ place_key, name, kind, state }) =>
    option(place_key, state && kind !== "state" ? `${name}, ${state}` : name);
  const levels = Object.entries(LEVELS).map(([kind, text]) =>
    make("optgroup", { label: text }, places.filter((place) => place.kind === kind).map(named)),
  );
  const isListed = !chosen || places.some(({ place_key }) => place_key === chosen);
  const choose = (key) => setFilters({ place: key ? [key] : [] });
  const options = [option("", "Anywhere"), !isListed && option(chosen, "The linked place"), levels];
  return fieldset("Place", select("Place", chosen, choose, options));
}

function draw() {
  const active = activeFilters().filter((name) => name !== "until" || !state.filters.has("since"));
  fill(find("#filter-count"), active.length || null);
  find("#filtered").hidden = !active.length;
  fill(
    find("#filters"),
    placePicker(),
    groups().map(group),
    make("p.note", {}, "Ranks and shading always weigh the whole event."),
  );
}

export function startFilters() {
  const loadPlaces = follow(
    () =>
      state.view.tab === "filters"
        ? get("damage-places", { event: state.setup.event, limit: 1000 })
        : places,
    (loaded) => (places = loaded.toSorted((a, b) => a.name.localeCompare(b.name))),
    "layers_at",
  );
  onChange(() => state.view.tab === "filters", loadPlaces);
  for (const name of ["filters", "health"]) on(name, draw);
  find("#filtered button").onclick = clearFilters;
  loadPlaces();
  draw();
}
