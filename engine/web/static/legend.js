// The card that switches layers and says what their marks mean.

import { fill, find, make, toggle } from "./dom.js";
import { shade, showLayers } from "./map.js";
import { colourOf, state } from "./state.js";
import { label } from "./words.js";

const SWITCHES = {
  Reports: ["help", "reports", "confirmed", "crowds", "places", "places-edge", "places-label"],
  Incidents: ["leaders", "incidents"],
};

const entry = (kind, text, colour = "#667085") =>
  make("li", {}, make(`i.mark.${kind}`, { style: { "--colour": colour } }), text);

function layerSwitch([name, ids]) {
  return toggle(name, true, ({ target }) => {
    const visible = target.ariaPressed === "false";
    target.ariaPressed = String(visible);
    showLayers(ids, visible);
  });
}

function showShading(shading) {
  shade(shading);
  const scale = fill(find("#scale"));
  if (!shading) return;
  const step = (colour, index) =>
    make(
      "span",
      { style: { "--colour": colour } },
      index ? shading.breaks[index - 1] : shading.column,
    );
  scale.title = `${shading.description} Grey or blank is unknown. Filters do not apply.`;
  fill(scale, shading.colours.map(step));
}

function shadingPicker() {
  const { shadings } = state.setup;
  const name = ({ layer, hazard }) => label(hazard ? layer.replace("hazard", hazard) : layer);
  const onchange = ({ target }) => {
    showShading(shadings[target.selectedIndex]);
    target.blur();
  };
  const options = [...shadings.map(name), "No shading"].map((text) => new Option(text));
  return make("select", { ariaLabel: "Shading", onchange }, options);
}

export function startLegend() {
  find("#key").open = matchMedia("(min-width: 900px)").matches;
  fill(find("#layers"), Object.entries(SWITCHES).map(layerSwitch), shadingPicker());
  fill(
    find("#legend"),
    state.setup.event_hazards.map((hazard) => entry("dot", label(hazard), colourOf(hazard))),
    entry("dot", "Unknown", colourOf(null)),
    entry("dot.severe", "Severe"),
    entry("dot.help", "Asks for help"),
    entry("dot.confirmed", "Confirmed"),
    entry("area", "Area only"),
  );
  showShading(state.setup.shadings[0]);
}
