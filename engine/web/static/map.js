// The map: drawing it, moving it, and what a click on it means.

import * as maplibre from "../vendor/maplibre-gl.mjs";
import { get, getFiltered, latest } from "./api.js";
import { make } from "./dom.js";
import { badge, mapStyle, NOTHING, shadingLayer, shadingSource, tileAddress } from "./mapstyle.js";
import { announce, isPin, on, state } from "./state.js";
import { count, joined, label, number } from "./words.js";

const EARTH_RADIUS_M = 6371008.8;
const CLICK_REACH_PX = 9;
const FIRST_TILES_MS = 1500;
const RADIANS = Math.PI / 180;

// Its workers can load while the page waits for the event's details.
maplibre.prewarm();

export let map;
let places = [];
let shading;

/** The ring of points at a true distance around a centre. */
function circle({ longitude, latitude }, radius, properties = {}) {
  const [sin, cos] = [Math.sin(latitude * RADIANS), Math.cos(latitude * RADIANS)];
  const arc = radius / EARTH_RADIUS_M;
  const ring = Array.from({ length: 73 }, (_, step) => {
    const bearing = (step % 72) * 5 * RADIANS;
    const sinY = sin * Math.cos(arc) + cos * Math.sin(arc) * Math.cos(bearing);
    const x = Math.atan2(Math.sin(bearing) * Math.sin(arc) * cos, Math.cos(arc) - sin * sinY);
    return [longitude + x / RADIANS, Math.asin(sinY) / RADIANS];
  });
  return { type: "Feature", properties, geometry: { type: "Polygon", coordinates: [ring] } };
}

const point = ({ id, rank, longitude, latitude }) => ({
  type: "Feature",
  id,
  properties: { rank },
  geometry: { type: "Point", coordinates: [longitude, latitude] },
});

const draw = (source, features) => map.getSource(source).setData({ ...NOTHING, features });

export const showLeaders = (incidents) => draw("leaders", incidents.map(point));

export const loadPlaces = latest(
  () => getFiltered("places"),
  (loaded) => {
    places = loaded;
    const name = (place) => joined(place.place_name, count(place.reports, "report"));
    draw(
      "places",
      places.map((place, index) => circle(place, place.radius_m, { index, label: name(place) })),
    );
  },
);

export function showCircle({ longitude, latitude }, radius) {
  const bounds = maplibre.LngLatBounds.fromLngLat(new maplibre.LngLat(longitude, latitude), radius);
  map.fitBounds(bounds, { padding: 40, maxZoom: 14.5, duration: 500, linear: true });
}

function showPost(post) {
  if (post?.longitude == null) return draw("selected", []);
  draw("selected", [
    circle(post, post.location_radius_m ?? 0),
    ...(isPin(post) ? [point(post)] : []),
  ]);
}

/** Moves only as far as it must, so that a reviewer keeps their bearings. */
export function bringIntoView(post) {
  if (post.longitude == null) return;
  map.resize();
  const center = [post.longitude, post.latitude];
  if (!isPin(post)) return showCircle(post, post.location_radius_m * 1.3);
  const { x, y } = map.project(center);
  const { clientWidth, clientHeight } = map.getContainer();
  if (Math.min(x, y, clientWidth - x, clientHeight - y) < 40) map.easeTo({ center, duration: 400 });
}

function featuresAt({ x, y }, layers, reach = 0) {
  return map.queryRenderedFeatures(
    [
      [x - reach, y - reach],
      [x + reach, y + reach],
    ],
    { layers },
  );
}

function openPins(pins, { lngLat }) {
  if (pins.some(({ properties }) => properties.count > 1)) {
    return map.easeTo({ center: lngLat, zoom: map.getZoom() + 2 });
  }
  const ids = new Set(pins.map(({ id }) => id));
  if (ids.size === 1) return announce("open", pins[0].id);
  announce("scope", { name: "At this spot", parameters: spot(lngLat) });
}

function spot(lngLat) {
  const { lng, lat } = lngLat.wrap();
  const degreesPerPixel = 360 / 512 / 2 ** map.getZoom();
  return { longitude: lng, latitude: lat, within_degrees: 2 * CLICK_REACH_PX * degreesPerPixel };
}

function openPlace(features) {
  const found = features.map(({ properties }) => places[properties.index]);
  const { longitude, latitude, radius_m, place_name } = found.sort(
    (a, b) => a.radius_m - b.radius_m,
  )[0];
  announce("scope", {
    name: place_name ?? "In this area",
    parameters: { longitude, latitude, radius_m },
  });
}

async function describeShape({ sourceLayer, id }, { lngLat }) {
  const facts = await get(`layers/${sourceLayer}/${id}`);
  const shown = (value) => (typeof value === "number" ? number(value) : (value ?? "unknown"));
  const line = ({ name, meaning, value }) =>
    make("tr", { title: meaning }, make("th", {}, label(name)), make("td", {}, shown(value)));
  new maplibre.Popup({ maxWidth: "280px" })
    .setLngLat(lngLat)
    .setDOMContent(make("table.facts", {}, facts.map(line)))
    .addTo(map);
}

function click(event) {
  if (document.body.classList.contains("placing")) return announce("place", event.lngLat.wrap());
  const [incident] = featuresAt(event.point, ["leaders", "incidents"]);
  if (incident) return announce("incident", { id: incident.id, ...incident.properties });
  const pins = featuresAt(event.point, ["reports"], CLICK_REACH_PX / 2);
  if (pins.length) return openPins(pins, event);
  const named = featuresAt(event.point, ["places-label", "places-edge"], CLICK_REACH_PX / 2);
  if (named.length) return openPlace(named);
  const [shape] = shading ? featuresAt(event.point, ["shading"]) : [];
  if (shape?.id) return describeShape(shape, event);
  const around = featuresAt(event.point, ["places"]);
  if (around.length) openPlace(around);
}

export function showLayers(ids, visible) {
  for (const id of ids) map.setLayoutProperty(id, "visibility", visible ? "visible" : "none");
}

export function shade(chosen) {
  if (chosen === shading) return;
  shading = chosen;
  if (map.getLayer("shading")) map.removeLayer("shading").removeSource("shading");
  if (!chosen) return;
  map.addSource("shading", shadingSource(chosen)).addLayer(shadingLayer(chosen), "places");
}

const reloadPins = () => map.getSource("reports").setTiles([tileAddress("reports")]);

function reloadReports() {
  reloadPins();
  loadPlaces();
}

function reloadLayers() {
  map.getSource("incidents").setTiles([tileAddress("incidents")]);
  map.getSource("shading")?.setTiles([tileAddress(shading.layer, shading.hazard)]);
}

/** Street tiles bring their own names. Offline they fail as a matter of course. */
function followStreets() {
  map.on(
    "sourcedata",
    ({ sourceId, tile }) => sourceId === "streets" && tile && showLayers(["towns"], false),
  );
  map.on("error", ({ sourceId, error }) =>
    sourceId === "streets" ? showLayers(["towns"], true) : announce("map-error", error),
  );
}

export async function startMap() {
  const { bounds, shadings } = state.setup;
  [shading] = shadings;
  map = new maplibre.Map({
    container: "map",
    style: mapStyle(shading),
    fadeDuration: 0,
    hash: true,
    ...(bounds && !location.hash && { bounds, fitBoundsOptions: { padding: 30, maxZoom: 14 } }),
    maxZoom: 19,
    dragRotate: false,
    touchPitch: false,
    attributionControl: { compact: false },
  });
  map.touchZoomRotate.disableRotation();
  map.addControl(new maplibre.NavigationControl({ showCompass: false }));
  map.addControl(new maplibre.ScaleControl());
  followStreets();
  map.once("load", () => performance.mark("drawn"));
  // Unlike "load", this does not wait for street tiles that may never come.
  await map.once("style.load");
  map.addImage("badge", badge(), { pixelRatio: 2, stretchX: [[14, 26]] });
  map.on("click", click);
  map.on("mousemove", ({ point }) => {
    const over = featuresAt(point, ["reports", "leaders", "incidents"], 3).length > 0;
    map.getCanvasContainer().classList.toggle("over-report", over);
  });
  on("filters", reloadReports);
  on("reports", reloadReports);
  on("reviewed", reloadPins);
  on("layers", reloadLayers);
  on("post", showPost);
}

/** Resolves when the first reports and shading have come, or have had their chance. */
export const firstTiles = () =>
  new Promise((resolve) => {
    const awaited = new Set(shading ? ["reports", "shading"] : ["reports"]);
    map.on("sourcedata", ({ sourceId, isSourceLoaded, tile }) => {
      if (tile && isSourceLoaded && awaited.delete(sourceId) && !awaited.size) resolve();
    });
    setTimeout(resolve, FIRST_TILES_MS);
  });
