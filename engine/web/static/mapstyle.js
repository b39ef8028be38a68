// The map's sources and layers, from the bottom up.

import { address } from "./api.js";
import { attributionOf, packLayers, packSource } from "./packstreets.js";
import { state, UNKNOWN_COLOUR } from "./state.js";

const WATER = "#c9dbe6";
const INK = "#17212e";
const HELP = "#d92d20";
// With no glyph server, MapLibre draws labels in the device's own fonts.
const FONT = ["Inter", "Segoe UI", "Helvetica Neue", "Roboto", "sans-serif"];

const LEADERS = 10;
const UNKNOWN_AREA = "#98a2b3";
export const NOTHING = { type: "FeatureCollection", features: [] };

export function tileAddress(layer, hazard) {
  const whole = new URLSearchParams({ event: state.setup.event, ...(hazard && { hazard }) });
  return address(
    `api/tiles/${layer}/{z}/{x}/{y}.mvt?${layer === "reports" ? state.filters : whole}`,
  );
}

const tiled = (layer, hazard) => ({
  type: "vector",
  tiles: [tileAddress(layer, hazard)],
  maxzoom: 16,
});
const byZoom = (...stops) => ["interpolate", ["linear"], ["zoom"], ...stops];
const from = (source, layer = source) => ({ source, "source-layer": layer });

function basemap() {
  const fill = (id, colour) => ({
    id,
    type: "fill",
    ...from("outline", id),
    paint: { "fill-color": colour },
  });
  const line = (id, colour, width, minzoom = 0) => ({
    id: `${id}-line`,
    type: "line",
    ...from("outline", id),
    minzoom,
    layout: { "line-join": "round" },
    paint: { "line-color": colour, "line-width": width },
  });
  return [
    { id: "sea", type: "background", paint: { "background-color": WATER } },
    fill("land", "#f6f5f1"),
    line("counties", "#dfdcd3", 1, 6),
    fill("lakes", WATER),
    { ...line("rivers", WATER, 1.2), maxzoom: 10 },
    { ...line("states", "#c6c2b6", 1), maxzoom: 8 },
    line("countries", "#aaa597", 1.2),
  ];
}

const towns = () => ({
  id: "towns",
  type: "symbol",
  ...from("outline", "towns"),
  filter: [">=", ["get", "thousands"], ["step", ["zoom"], 400, 5, 100, 6, 50, 7, 0]],
  layout: {
    "text-field": ["get", "name"],
    "text-font": FONT,
    "text-size": ["step", ["get", "thousands"], 11, 100, 12.5, 1000, 15],
    "text-padding": byZoom(4, 22, 8, 10),
    "text-variable-anchor": ["top", "left", "right", "bottom", "top-left", "top-right"],
    "text-radial-offset": 0.7,
    "symbol-sort-key": ["-", ["get", "thousands"]],
  },
  paint: { "text-color": "#566072", "text-halo-color": "#f6f5f1", "text-halo-width": 1.2 },
});

// Street tiles cover the outline where they load, and leave it showing where they do not.
const streets = () => ({
  id: "streets",
  type: "raster",
  source: "streets",
  paint: { "raster-saturation": -0.75, "raster-brightness-min": 0.2 },
});

export const shadingSource = ({ layer, hazard }) => tiled(layer, hazard);

export function shadingLayer({ layer, breaks, colours, is_pixels }) {
  const steps = breaks.flatMap((value, index) => [value, colours[index + 1]]);
  const graded = ["step", ["get", "value"], colours[0], ...steps];
  return {
    id: "shading",
    type: "fill",
    ...from("shading", layer),
    paint: {
      "fill-color": ["case", ["has", "value"], graded, UNKNOWN_AREA],
      "fill-opacity": byZoom(10, 0.7, 14, 0.35),
      "fill-antialias": !is_pixels,
      "fill-outline-color": byZoom(7, "#ffffff00", 9, "#ffffff"),
    },
  };
}

const places = () => [
  {
    id: "places",
    type: "fill",
    source: "places",
    paint: { "fill-color": "#475467", "fill-layer-opacity": 0.045 },
  },
  {
    id: "places-edge",
    type: "line",
    source: "places",
    paint: {
      "line-color": "#667085",
      "line-width": 1,
      "line-dasharray": [3, 3],
      "line-opacity": 0.75,
    },
  },
  {
    id: "places-label",
    type: "symbol",
    source: "places",
    layout: {
      "symbol-placement": "line",
      "symbol-spacing": 900,
      "text-max-angle": 12,
      "text-offset": [0, -0.8],
      "text-field": ["get", "label"],
      "text-font": FONT,
      "text-size": 11,
    },
    paint: { "text-color": "#475467", "text-halo-color": "#f6f5f1", "text-halo-width": 2 },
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

export function mapStyle(shading) {
  const { street_tiles } = state.setup;
  const sources = {
    outline: {
      type: "vector",
      tiles: [address("outline/{z}/{x}/{y}.mvt")],
      maxzoom: 4,
      attribution: attributionOf(["Natural Earth", ...state.setup.credits]),
    },
    pack: packSource(),
    reports: tiled("reports"),
    incidents: tiled("incidents"),
    ...(shading && { shading: shadingSource(shading) }),
    leaders: { type: "geojson", data: NOTHING },
    places: { type: "geojson", data: NOTHING },
    selected: { type: "geojson", data: NOTHING },
  };
  if (street_tiles) {
    const attribution =
      '© <a href="https://www.openstreetmap.org/copyright">OpenStreetMap</a> contributors';
    sources.streets = {
      type: "raster",
      tiles: [street_tiles],
      tileSize: 256,
      maxzoom: 19,
      attribution,
    };
  }
  const layers = [
    ...basemap(),
    ...packLayers(FONT),
    ...(street_tiles ? [streets()] : []),
    ...(shading ? [shadingLayer(shading)] : []),
    ...places(),
    towns(),
    ...pins(),
    ...selection(),
    // Far out, a tile would have to rank every incident, so the first few come from their list.
    badges("incidents", {
      ...from("incidents"),
      minzoom: 11,
      filter: ["all", [">", ["get", "rank"], LEADERS], [">", ["get", "witnesses"], 1]],
    }),
    badges("leaders", { source: "leaders", filter: ["<=", ["get", "rank"], LEADERS] }),
  ];
  return { version: 8, sources, layers };
}

/** The dark lozenge behind an incident's rank, at twice its size on screen. */
export function badge() {
  const context = new OffscreenCanvas(40, 38).getContext("2d");
  context.fillStyle = INK;
  context.roundRect(0, 0, 40, 38, 11);
  context.fill();
  return context.getImageData(0, 0, 40, 38);
}
