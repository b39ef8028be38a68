// What the parts of the page share, and how they tell each other of changes.

// prettier-ignore
const FILTERS = [
  "event", "hazard", "severity", "review", "flag", "damage_type", "first_hand", "help_status",
  "language", "precision", "place", "since", "until",
];
// prettier-ignore
const VIEW = [
  "tab", "queue", "scope", "scope_name", "q", "in", "post", "shading", "marks", "dots", "level",
];

// Mail and chat programs add parameters of their own to links.
const linked = (names) =>
  [...new URLSearchParams(location.search)].filter(([name]) => names.includes(name));

export const state = {
  setup: null,
  /** As the API takes them. With `view` and the map's position, they are the page's address. */
  filters: new URLSearchParams(linked(FILTERS)),
  view: Object.fromEntries(linked(VIEW)),
  /** The post on the screen, as saved. Null while one is on its way. */
  post: null,
  /** Other reviewers' names, by the post that they have open. */
  claims: new Map(),
  /** Calls for help that arrived while the page was open, and that it has not shown yet. */
  newCalls: [],
};

const bus = new EventTarget();
export const on = (name, listener) => bus.addEventListener(name, ({ detail }) => listener(detail));
export const announce = (name, detail) => bus.dispatchEvent(new CustomEvent(name, { detail }));

export const UNKNOWN_COLOUR = "#6b5b95";
export const colourOf = (hazard) => state.setup.hazards[hazard] ?? UNKNOWN_COLOUR;
export const isPin = (post) => ["exact", "street"].includes(post.location_precision);

function writeAddress() {
  const view = Object.entries(state.view).filter(([, value]) => value);
  const query = new URLSearchParams([...state.filters, ...view]);
  history.replaceState(null, "", `?${query}${location.hash}`);
}

export function setFilters(changes) {
  for (const [name, values] of Object.entries(changes)) {
    state.filters.delete(name);
    for (const value of values) state.filters.append(name, value);
  }
  writeAddress();
  announce("filters");
}

export const activeFilters = () => [...new Set(state.filters.keys())].filter((n) => n !== "event");
export const clearFilters = () =>
  setFilters(Object.fromEntries(activeFilters().map((name) => [name, []])));

export function setView(changes) {
  if (Object.keys(changes).every((name) => state.view[name] === changes[name])) return;
  Object.assign(state.view, changes);
  writeAddress();
  announce("view");
}

/** Calls back whenever `read` gives something new after a change of the view or the filters. */
export function onChange(read, listener) {
  let last = JSON.stringify(read());
  const check = () => last === (last = JSON.stringify(read())) || listener();
  on("view", check);
  on("filters", check);
}

/** A JSON value in the browser's storage, kept apart from those of other databases. */
export function stored(storage, name, initial) {
  const key = () => `damagemap ${state.setup.database} ${name}`;
  return {
    get: () => JSON.parse(storage.getItem(key())) ?? initial,
    set: (value) => storage.setItem(key(), JSON.stringify(value)),
  };
}
