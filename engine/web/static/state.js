// What the parts of the page share, and how they tell each other of changes.

export const state = {
  setup: null,
  /** The filters, as the API takes them. They are also the page's address. */
  filters: new URLSearchParams(location.search),
  post: null,
};

const bus = new EventTarget();
export const on = (name, listener) => bus.addEventListener(name, ({ detail }) => listener(detail));
export const announce = (name, detail) => bus.dispatchEvent(new CustomEvent(name, { detail }));

export const UNKNOWN_COLOUR = "#6b5b95";
export const colourOf = (hazard) => state.setup.hazards[hazard] ?? UNKNOWN_COLOUR;
export const isPin = (post) => ["exact", "street"].includes(post.location_precision);

export function setFilters(changes) {
  for (const [name, values] of Object.entries(changes)) {
    state.filters.delete(name);
    for (const value of values) state.filters.append(name, value);
  }
  history.replaceState(null, "", `?${state.filters}${location.hash}`);
  announce("filters");
}
