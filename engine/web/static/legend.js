// The card that switches layers and says what their marks mean, and the one that describes a shape.

import { get } from "./api.js";
import { fill, find, make, option, select, toggle } from "./dom.js";
import { facts } from "./evidence.js";
import { follow } from "./live.js";
import { outlineShape } from "./map.js";
import { chosenShading, PLACE_COLOURS, shadingName } from "./mapstyle.js";
import { colourOf, on, onChange, setView, state } from "./state.js";
import { label, quantity } from "./words.js";

let shape = null;

const entry = (kind, text, colour = "#667085") =>
  make("li", {}, make(`i.mark.${kind}`, { style: { "--colour": colour } }), text);

const title = ({ layer, hazard }) => label(hazard ? layer.replace("hazard", hazard) : layer);

function switches() {
  const { dots, marks } = state.view;
  const ranks = (name) =>
    toggle(label(name), marks === name, () => setView({ marks: marks === name ? "none" : name }));
  const shading = chosenShading();
  return [
    toggle("Reports", !dots, () => setView({ dots: dots ? null : "off" })),
    ranks("places"),
    ranks("incidents"),
    select(
      "Shading",
      shading ? shadingName(shading) : "none",
      (name) => setView({ shading: name }),
      option("none", "No shading"),
      state.setup.shadings.map((each) =>
        option(shadingName(each), `Shading: ${title(each).toLowerCase()}`),
      ),
    ),
  ];
}

function marks() {
  const { dots, marks } = state.view;
  return [
    !dots && [
      state.setup.event_hazards.map((hazard) => entry("dot", label(hazard), colourOf(hazard))),
      entry("dot", "Hazard unknown", colourOf(null)),
      entry("dot.severe", "Severe"),
      entry("dot.help", "Needs help"),
      entry("dot.confirmed", "Confirmed"),
      marks !== "places" && entry("area", "Somewhere in this area"),
    ],
    marks === "incidents" && make("li", {}, make("span.rank", {}, "1"), "Incident, by rank"),
    marks === "places" && [
      entry("place", "Place with witnesses", PLACE_COLOURS.witnesses),
      entry("place", "Mostly second-hand", PLACE_COLOURS.hearsay),
      entry("place", "Too little evidence", PLACE_COLOURS.unranked),
      make("li.note", {}, "A larger disc has more reports."),
    ],
  ];
}

function scale({ label: name, unit, breaks, colours }) {
  const step = (colour, index) =>
    make(
      "span",
      { style: { "--colour": colour } },
      index ? quantity(breaks[index - 1], unit === "%" ? unit : "") : "over 0",
    );
  return [
    make("b", {}, unit && unit !== "%" ? `${name} (${unit})` : name),
    make("div", {}, colours.map(step)),
    make(
      "ul",
      {},
      entry("zero", "Posts, but no report"),
      entry("unknown", "Grey or blank: unknown"),
    ),
  ];
}

function draw() {
  const shading = chosenShading();
  fill(find("#layers"), switches());
  fill(find("#legend"), marks());
  fill(find("#scale"), shading && scale(shading));
}

const loadShape = follow(
  () =>
    shape &&
    get(`layers/${shape.layer}/${shape.id}`).catch((error) =>
      error.isFinal ? null : Promise.reject(error),
    ),
  (loaded) => {
    const known = loaded?.filter(({ label, value }) => label && value != null) ?? [];
    fill(
      find("#shape"),
      loaded && [
        make(
          "h3",
          {},
          title(chosenShading()),
          make("button.icon", { ariaLabel: "Close", onclick: () => showShape(null) }, "✕"),
        ),
        facts(known.map(({ label, value, unit }) => [label, quantity(value, unit)])),
      ],
    ).hidden = !loaded;
  },
  "layers_at",
);

function showShape(chosen) {
  shape = chosen;
  outlineShape(chosen?.id);
  loadShape();
}

export function startLegend() {
  on("shape", showShape);
  on("opened", () => showShape(null));
  onChange(
    () => state.view.shading,
    () => showShape(null),
  );
  for (const name of ["view", "setup"]) on(name, draw);
  draw();
}
