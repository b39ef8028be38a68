// What lies under the reports: the built-in outline, an area pack's streets, and street tiles.

import { address } from "./api.js";
import { attributionOf, packLayers, packSource } from "./packstreets.js";
import { state } from "./state.js";

const WATER = "#c9dbe6";
// With no glyph server, MapLibre draws labels in the device's own fonts.
export const FONT = ["Inter", "Segoe UI", "Helvetica Neue", "Roboto", "sans-serif"];

export const byZoom = (...stops) => ["interpolate", ["linear"], ["zoom"], ...stops];
export const from = (source, layer = source) => ({ source, "source-layer": layer });

function outline() {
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

/** The towns that are large enough for the zoom, without those that another layer names. */
export const townsFilter = (named) => [
  "all",
  [">=", ["get", "thousands"], ["step", ["zoom"], 400, 5, 100, 6, 50, 7, 0]],
  ["!", ["in", ["get", "name"], ["literal", named]]],
];

export const towns = () => ({
  id: "towns",
  type: "symbol",
  ...from("outline", "towns"),
  filter: townsFilter([]),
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

export const baseLayers = () => [
  ...outline(),
  ...packLayers(FONT),
  ...(state.setup.street_tiles ? [streets()] : []),
];

export function baseSources() {
  const { street_tiles, credits } = state.setup;
  const streets = {
    type: "raster",
    tiles: [street_tiles],
    tileSize: 256,
    maxzoom: 19,
    attribution:
      '© <a href="https://www.openstreetmap.org/copyright">OpenStreetMap</a> contributors',
  };
  return {
    outline: {
      type: "vector",
      tiles: [address("outline/{z}/{x}/{y}.mvt")],
      maxzoom: 4,
      attribution: attributionOf(["Natural Earth", ...credits]),
    },
    pack: packSource(),
    ...(street_tiles && { streets }),
  };
}
