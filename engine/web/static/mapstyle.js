// The map's sources and layers, from the bottom up.

import { address } from "./api.js";
import { baseLayers, baseSources, byZoom, FONT, from, towns } from "./basemap.js";
import { state, UNKNOWN_COLOUR } from "./state.js";

const INK = "#17212e";
const HELP = "#d92d20";
const LEADERS = 10;
const UNKNOWN_AREA = "#98a2b3";
export const PLACE_COLOURS = { witnesses: "#e8602f", hearsay: "#fdcb6e", unranked: "#c3cad5" };
export const NOTHING = { type: "FeatureCollection", features: [] };

export const shadingName = ({ layer, hazard }) => (hazard ? `${layer}.${hazard}` : layer);
export const chosenShading = () =>
  state.setup.shadings.find((each) => shadingName(each) === state.view.shading);

const tiled = (layer, parameters) => ({
  type: "vector",
  tiles: [address(`api/tiles/${layer}/{z}/{x}/{y}.mvt?${new URLSearchParams(parameters)}`)],
  maxzoom: 16,
});

/** A shape with posts but no report has the value 0, and gets only an outline. */
export function shadingLayers({ layer, breaks, colours, is_pixels }) {
  const steps = breaks.flatMap((value, index) => [value, colours[index + 1]]);
  const graded = ["step", ["get", "value"], colours[0], ...steps];
  const isZero = ["==", ["get", "value"], 0];
  const shapes = from("shading", layer);
  return [
    {
      id: "shading",
      type: "fill",
      ...shapes,
      paint: {
        "fill-color": ["case", isZero, "#ffffff00", ["has", "value"], graded, UNKNOWN_AREA],
        "fill-opacity": byZoom(10, 0.7, 14, 0.35),
        "fill-antialias": false,
      },
    },
    {
      id: "shading-edge",
      type: "line",
      ...shapes,
      filter: !is_pixels,
      paint: {
        "line-color": ["case", isZero, UNKNOWN_AREA, "#ffffff"],
        "line-opacity": byZoom(7, 0.1, 10, 0.6),
      },
    },
    {
      id: "shading-chosen",
      type: "line",
      ...shapes,
      filter: false,
      paint: { "line-color": INK, "line-width": 2.5 },
    },
  ];
}

const places = () => [
  {
    id: "places",
    type: "circle",
    source: "places",
    layout: { "circle-sort-key": ["-", ["get", "size"]] },
    paint: {
      "circle-radius": ["max", 4, ["*", 24, ["get", "size"]]],
      "circle-color": [
        "match",
        ["get", "basis"],
        ...["witnesses", PLACE_COLOURS.witnesses, "none", PLACE_COLOURS.unranked],
        PLACE_COLOURS.hearsay,
      ],
      "circle-opacity": 0.7,
      "circle-stroke-color": ["case", ["get", "needs_help"], HELP, "#fff"],
      "circle-stroke-width": ["case", ["get", "needs_help"], 3, 1],
    },
  },
];

const placeLabels = () => ({
  id: "places-label",
  type: "symbol",
  source: "places",
  layout: {
    "text-field": ["get", "label"],
    "text-font": FONT,
    "text-size": ["match", ["get", "basis"], "none", 11, 13],
    "text-variable-anchor": ["top", "bottom", "left", "right"],
    "text-radial-offset": ["max", 0.6, ["*", 2.1, ["get", "size"]]],
    "symbol-sort-key": ["get", "index"],
  },
  paint: { "text-color": INK, "text-halo-color": "#fff", "text-halo-width": 1.5 },
});

const areas = () => [
  {
    id: "areas",
    type: "fill",
    source: "areas",
    paint: { "fill-color": "#475467", "fill-layer-opacity": 0.045 },
  },
  {
    id: "areas-edge",
    type: "line",
    source: "areas",
    paint: {
      "line-color": ["case", ["get", "needs_help"], HELP, "#667085"],
      "line-width": ["case", ["get", "needs_help"], 2, 1],
      "line-dasharray": [3, 3],
      "line-opacity": 0.75,
    },
  },
  {
    id: "areas-label",
    type: "symbol",
    source: "areas",
    layout: {
      "symbol-placement": "line",
      "symbol-spacing": 900,
      "text-max-angle": 12,
      "text-offset": [0, -0.8],
      "text-field": ["get", "label"],
      "text-font": FONT,
      "text-size": 11,
    },
    paint: {
      "text-color": ["case", ["get", "needs_help"], HELP, "#475467"],
      "text-halo-color": "#f6f5f1",
      "text-halo-width": 2,
    },
  },
];

function pins() {
  const hazards = Object.entries(state.setup.hazards).flat();
  const colour = [
    "match",
    ["coalesce", ["get", "hazard"], ""],
    "",
    UNKNOWN_COLOUR,
    ...hazards,
    UNKNOWN_COLOUR,
  ];
  const many = [">", ["coalesce", ["get", "count"], 1], 1];
  const severe = ["==", ["get", "severity"], "severe"];
  const radius = (extra) =>
    byZoom(
      ...[
        [6, 3],
        [10, 4.5],
        [15, 7],
      ].flatMap(([zoom, size]) => [
        zoom,
        ["+", extra, ["case", many, 11, severe, size * 1.45, size]],
      ]),
    );
  const pin = (id, filter, paint) => ({ id, type: "circle", ...from("reports"), filter, paint });
  return [
    pin("help", ["==", ["get", "needs_help"], true], {
      "circle-radius": radius(3.5),
      "circle-color": HELP,
    }),
    {
      ...pin("reports", true, {
        "circle-radius": radius(0),
        "circle-color": colour,
        "circle-stroke-color": "#fff",
        "circle-stroke-width": 1.25,
      }),
      layout: { "circle-sort-key": ["case", ["==", ["get", "needs_help"], true], 2, severe, 1, 0] },
    },
    pin("confirmed", ["==", ["get", "review"], "confirmed"], {
      "circle-radius": byZoom(6, 1.2, 15, 2.8),
      "circle-color": "#fff",
    }),
    {
      id: "crowds",
      type: "symbol",
      ...from("reports"),
      filter: many,
      layout: {
        "text-field": ["case", ["<", ["get", "count"], 10], ["to-string", ["get", "count"]], "10+"],
        "text-font": FONT,
        "text-size": 10,
        "text-allow-overlap": true,
      },
      paint: { "text-color": "#fff" },
    },
  ];
}

const badges = (id, source) => ({
  id,
  type: "symbol",
  ...source,
  layout: {
    "icon-image": "badge",
    "icon-text-fit": "width",
    "icon-text-fit-padding": [0, 7, 0, 7],
    "text-field": ["to-string", ["get", "rank"]],
    "text-font": FONT,
    "text-size": 12,
    "text-offset": [0, -1.9],
    "symbol-sort-key": ["get", "rank"],
  },
  paint: { "text-color": "#fff" },
});

const selection = () => [
  {
    id: "radius",
    type: "fill",
    source: "selected",
    filter: ["==", "$type", "Polygon"],
    paint: { "fill-color": INK, "fill-opacity": 0.07 },
  },
  {
    id: "radius-edge",
    type: "line",
    source: "selected",
    paint: { "line-color": INK, "line-width": 1.5 },
  },
  {
    id: "selected",
    type: "circle",
    source: "selected",
    filter: ["==", "$type", "Point"],
    paint: {
      "circle-radius": byZoom(6, 10, 15, 16),
      "circle-opacity": 0,
      "circle-stroke-color": INK,
      "circle-stroke-width": 2.5,
    },
  },
];

export function sources() {
  const { layer, hazard } = chosenShading() ?? {};
  const drawn = ["leaders", "places", "areas", "selected"];
  return {
    ...baseSources(),
    reports: tiled("reports", state.filters),
    incidents: tiled("incidents", state.filters),
    ...(layer && {
      shading: tiled(layer, { event: state.setup.event, ...(hazard && { hazard }) }),
    }),
    ...Object.fromEntries(drawn.map((id) => [id, { type: "geojson", data: NOTHING }])),
  };
}

/** Whether each layer that can be switched is on. A place has its mark or its circle, never both. */
export function switchedLayers() {
  const { dots, marks } = state.view;
  const all = (isOn, ...ids) => Object.fromEntries(ids.map((id) => [id, isOn]));
  return {
    ...all(!dots, "help", "reports", "confirmed", "crowds"),
    ...all(!dots && marks !== "places", "areas", "areas-edge", "areas-label"),
    ...all(marks === "places", "places", "places-label"),
    ...all(marks === "incidents", "leaders", "incidents"),
  };
}

export function mapStyle() {
  const layers = [
    ...baseLayers(),
    ...(chosenShading() ? shadingLayers(chosenShading()) : []),
    ...areas(),
    towns(),
    ...places(),
    ...pins(),
    ...selection(),
    placeLabels(),
    // Far out, a tile would have to rank every incident, so the first few come from their list.
    badges("incidents", {
      ...from("incidents"),
      minzoom: 11,
      filter: ["all", [">", ["get", "rank"], LEADERS], [">", ["get", "witnesses"], 1]],
    }),
    badges("leaders", { source: "leaders", filter: ["<=", ["get", "rank"], LEADERS] }),
  ];
  for (const layer of layers.filter(({ id }) => switchedLayers()[id] === false)) {
    layer.layout = { ...layer.layout, visibility: "none" };
  }
  return { version: 8, sources: sources(), layers };
}

/** The dark lozenge behind an incident's rank, at twice its size on screen. */
export function badge() {
  const context = new OffscreenCanvas(40, 38).getContext("2d");
  context.fillStyle = INK;
  context.roundRect(0, 0, 40, 38, 11);
  context.fill();
  return context.getImageData(0, 0, 40, 38);
}
