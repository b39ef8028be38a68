// The card that switches layers and says what their marks mean.

import { find, fill, make, refill, toggle } from "./dom.js";
import { shade, showLayers } from "./map.js";
import { RAMP, SHADINGS, UNKNOWN_AREA } from "./mapstyle.js";
import { colourOf, state } from "./state.js";
import { label } from "./words.js";

const SWITCHES = {
  Reports: ["help", "reports", "confirmed", "crowds", "places", "places-edge", "places-label"],
  Incidents: ["incidents"],
};
const hidden = new Set();
let shading = "cells";

const entry = (kind, text, colour = "#667085") =>
  make("li", {}, make(`i.mark.${kind}`, { style: { "--colour": colour } }), text);

function scale() {
  if (!shading) return null;
  const { low, high, unit } = SHADINGS[shading];
  return make(
    "div.scale",
    { title: "Covers the whole event, whatever the filters." },
    make("div.ramp", {}, RAMP.map((colour) => make("i", { style: { background: colour } }))),
    make("p", {}, [low, unit, high].map((text) => make("span", {}, text))),
  );
}

function draw() {
  const switches = Object.entries(SWITCHES).map(([name, ids]) =>
    toggle(name, !hidden.has(name), () => {
      if (!hidden.delete(name)) hidden.add(name);
      showLayers(ids, !hidden.has(name));
      draw();
    }),
  );
  const shadings = Object.entries(SHADINGS)
    .filter(([id]) => id !== "areas" || state.setup.has_areas)
    .map(([id, { name }]) =>
      toggle(name, id === shading, () => {
        shading = id === shading ? null : id;
        draw();
      }),
    );
  shade(shading);
  refill(find("#layers"), switches, shadings);
  const marks = [
    state.setup.event_hazards.map((hazard) => entry("dot", label(hazard), colourOf(hazard))),
    entry("dot", "Hazard unknown", colourOf(null)),
    entry("dot.severe", "Severe"),
    entry("dot.help", "Asks for help"),
    entry("dot.confirmed", "Confirmed"),
    entry("area", "Only an area"),
    shading === "areas" && entry("square", "No posts", UNKNOWN_AREA),
  ];
  fill(find("#legend"), make("ul", {}, marks), scale());
}

export function startLegend() {
  find("#key").open = matchMedia("(min-width: 900px)").matches;
  draw();
}
