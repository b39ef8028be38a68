// The streets of area packs, which show wherever the street tiles are off or do not load.

import { address } from "./api.js";

const isMajor = ["==", ["get", "road_class"], "major"];
const width = (major, minor) => ["case", isMajor, major, minor];
const streets = { source: "pack", "source-layer": "streets" };

export const packSource = () => ({
  type: "vector",
  tiles: [address("api/streets/{z}/{x}/{y}.mvt")],
  minzoom: 10,
  maxzoom: 14,
});

export const packLayers = (font) => [
  {
    id: "pack-streets",
    type: "line",
    ...streets,
    layout: { "line-join": "round", "line-cap": "round" },
    paint: {
      "line-color": ["case", isMajor, "#cdc6b4", "#dedacf"],
      "line-width": [
        "interpolate",
        ["exponential", 1.5],
        ["zoom"],
        10,
        width(1, 0.5),
        18,
        width(14, 8),
      ],
    },
  },
  {
    id: "pack-street-names",
    type: "symbol",
    ...streets,
    minzoom: 12,
    filter: ["any", isMajor, [">=", ["zoom"], 14]],
    layout: {
      "symbol-placement": "line",
      "text-field": ["get", "name"],
      "text-font": font,
      "text-size": 11,
    },
    paint: { "text-color": "#566072", "text-halo-color": "#f6f5f1", "text-halo-width": 1.2 },
  },
];

/** MapLibre reads an attribution as HTML. */
export const attributionOf = (credits) => new Option(credits.join("; ")).innerHTML;
