// The map: drawing it, moving it, and what a click on it means.

import * as maplibre from "../vendor/maplibre-gl.mjs";
import { getFiltered } from "./api.js";
import { townsFilter } from "./basemap.js";
import { circle } from "./coordinates.js";
import { follow } from "./live.js";
import {
  badge,
  chosenShading,
  mapStyle,
  NOTHING,
  shadingLayers,
  sources,
  switchedLayers,
} from "./mapstyle.js";
import { announce, isPin, on, onChange, state } from "./state.js";
import { count, joined, needingHelp } from "./words.js";

const CLICK_REACH_PX = 9;
const FIRST_TILES_MS = 1500;
const RETRY_MS = 1000;

// Its workers can load while the page waits for the event's details.
maplibre.prewarm();

export let map;
/** Resolves once the first view is painted. */
export let firstView;
let areas = [];
let places = [];

const point = ({ id, longitude, latitude }, properties = {}) => ({
  type: "Feature",
  id,
  properties,
  geometry: { type: "Point", coordinates: [longitude, latitude] },
});

const draw = (source, features) => map.getSource(source).setData({ ...NOTHING, features });

export const showLeaders = (incidents) =>
  draw(
    "leaders",
    incidents.map(({ rank, top_report_id, ...rest }) => point(rest, { rank, top_report_id })),
  );

export function showRankedPlaces(loaded) {
  places = loaded;
  const reportsOf = ({ matching, reports }) => matching ?? reports;
  const most = Math.max(...places.map(reportsOf), 10);
  const mark = (place, index) =>
    point(place, {
      index,
      size: Math.sqrt(reportsOf(place) / most),
      basis: place.rank ? place.basis : "none",
      needs_help: place.needs_help > 0,
      label: place.rank ? `${place.rank}. ${place.name}` : place.name,
    });
  draw("places", places.map(mark));
  labelTownsOnce();
}

function labelTownsOnce() {
  const labelled = switchedLayers()["places-label"] ? places : [];
  map.setFilter("towns", townsFilter(labelled.map(({ name }) => name)));
}

function showAreas(loaded) {
  areas = loaded;
  const mark = ({ place_name, reports, needs_help, ...area }, index) => {
    const calls = needs_help && needingHelp(needs_help);
    const label = joined(place_name, count(reports, "report"), calls);
    return circle(area, area.radius_m, { index, label, needs_help: needs_help > 0 });
  };
  draw("areas", areas.map(mark));
}

export function showCircle({ longitude, latitude }, radius) {
  const bounds = maplibre.LngLatBounds.fromLngLat(new maplibre.LngLat(longitude, latitude), radius);
  map.fitBounds(bounds, { padding: 30, maxZoom: 14.5, duration: 500, linear: true });
}

function showPost() {
  const { post } = state;
  if (post?.longitude == null) return draw("selected", []);
  draw("selected", [
    circle(post, post.location_radius_m ?? 0),
    ...(isPin(post) ? [point(post)] : []),
  ]);
}

/** Moves only as far as it must, so that a reviewer keeps their bearings. */
function bringIntoView(post) {
  if (post.longitude == null) return;
  map.resize();
  const center = [post.longitude, post.latitude];
  if (!isPin(post)) return showCircle(post, post.location_radius_m * 1.3);
  const { x, y } = map.project(center);
  const { clientWidth, clientHeight } = map.getContainer();
  if (Math.min(x, y, clientWidth - x, clientHeight - y) < 40) map.easeTo({ center, duration: 400 });
}

function featuresAt({ x, y }, layers, reach = 0) {
  const box = [
    [x - reach, y - reach],
    [x + reach, y + reach],
  ];
  return map.queryRenderedFeatures(box, { layers: layers.filter((id) => map.getLayer(id)) });
}

function openPins(pins, { lngLat }) {
  const alone = pins.filter(({ properties }) => !(properties.count > 1));
  const ids = new Set(alone.map(({ id }) => id));
  if (ids.size === 1) return announce("open", alone[0].id);
  if (alone.length < pins.length) return map.easeTo({ center: lngLat, zoom: map.getZoom() + 2 });
  const { lng, lat } = lngLat.wrap();
  const within_degrees = (2 * CLICK_REACH_PX * 360) / 512 / 2 ** map.getZoom();
  announce("scope", {
    name: "At this spot",
    parameters: { longitude: lng, latitude: lat, within_degrees },
  });
}

function openArea(features) {
  const found = features.map(({ properties }) => areas[properties.index]);
  const [{ key, place_name }] = found.sort((a, b) => a.radius_m - b.radius_m);
  announce("scope", { name: place_name ?? "In this area", parameters: { circle: key } });
}

function click(event) {
  if (document.body.classList.contains("placing")) return announce("place", event.lngLat);
  const at = (layers, reach) => featuresAt(event.point, layers, reach);
  const reach = event.originalEvent.pointerType === "touch" ? CLICK_REACH_PX : CLICK_REACH_PX / 2;
  announce("shape", null);
  const [incident] = at(["leaders", "incidents"]);
  if (incident) return announce("incident", { id: incident.id, ...incident.properties });
  const pins = at(["reports"], reach);
  if (pins.length) return openPins(pins, event);
  const [place] = at(["places", "places-label"], reach);
  if (place) return announce("ranked-place", places[place.properties.index]);
  const named = at(["areas-label", "areas-edge"], reach);
  if (named.length) return openArea(named);
  const [shape] = at(["shading"]);
  if (shape?.id) return announce("shape", { layer: shape.sourceLayer, id: shape.id });
  const around = at(["areas"]);
  if (around.length) openArea(around);
}

function showLayers(visibility) {
  for (const [id, visible] of Object.entries(visibility)) {
    map.setLayoutProperty(id, "visibility", visible ? "visible" : "none");
  }
}

function shade() {
  for (const id of ["shading", "shading-edge", "shading-chosen"])
    map.getLayer(id) && map.removeLayer(id);
  if (map.getSource("shading")) map.removeSource("shading");
  if (!chosenShading()) return;
  map.addSource("shading", sources().shading);
  for (const layer of shadingLayers(chosenShading())) map.addLayer(layer, "areas");
}

export function outlineShape(id) {
  if (map.getLayer("shading-chosen")) map.setFilter("shading-chosen", ["==", ["id"], id ?? -1]);
}

/** MapLibre never finishes loading a tile again once it has failed. */
function replaceSource(id) {
  const { layers } = map.getStyle();
  const own = [...layers.entries()].filter(([, layer]) => layer.source === id);
  for (const [, layer] of own) map.removeLayer(layer.id);
  map.removeSource(id).addSource(id, sources()[id]);
  for (const [index, layer] of own.reverse()) map.addLayer(layer, layers[index + 1]?.id);
}

/** Loads a source's tiles again when `field` changes, and after any of them has failed. */
function followTiles(id, field) {
  const error = new Error("Part of the map could not be loaded.");
  let hasFailed = false;
  const load = async () => {
    const isRetry = hasFailed;
    hasFailed = false;
    if (!map.getSource(id)) return;
    if (!isRetry) return map.getSource(id).setTiles(sources()[id].tiles);
    replaceSource(id);
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    if (hasFailed) throw error;
  };
  const reload = follow(load, undefined, field);
  map.on("error", ({ sourceId }) => sourceId === id && ((hasFailed = true), reload.fail(error)));
  return reload;
}

/** Street tiles bring their own names. Offline they fail as a matter of course. */
function followStreets() {
  let hasStreets = false;
  const showTowns = () => showLayers({ towns: !hasStreets });
  map.on(
    "sourcedata",
    ({ sourceId, tile }) => sourceId === "streets" && tile && ((hasStreets = true), showTowns()),
  );
  map.on("error", ({ sourceId }) => sourceId === "streets" && ((hasStreets = false), showTowns()));
}

export async function startMap() {
  const { bounds } = state.setup;
  const isLinked = Boolean(location.hash);
  const legend = document.querySelector("#key[open]");
  const padding = { top: 30, right: 30, bottom: 30, left: legend ? legend.offsetWidth : 30 };
  map = new maplibre.Map({
    container: "map",
    style: mapStyle(),
    fadeDuration: 0,
    hash: true,
    ...(bounds && !isLinked && { bounds, fitBoundsOptions: { padding, maxZoom: 14 } }),
    maxZoom: 19,
    dragRotate: false,
    touchPitch: false,
    attributionControl: { compact: false },
  });
  map.touchZoomRotate.disableRotation();
  map.addControl(new maplibre.NavigationControl({ showCompass: false }));
  map.addControl(new maplibre.ScaleControl(), "bottom-right"); // Above the credits, however long.
  followStreets();
  followTiles("outline", "never");
  followTiles("pack", "layers_at");
  followTiles("shading", "layers_at");
  on("filters", followTiles("reports", "revision"));
  on("filters", followTiles("incidents", "layers_at"));
  firstView = awaitFirstTiles();
  Promise.all([firstView, map.once("load")]).then(() => performance.mark("drawn"));
  // Unlike "load", this does not wait for street tiles that may never come.
  await map.once("style.load");
  map.addImage("badge", badge(), { pixelRatio: 2, stretchX: [[14, 26]] });
  map.on("click", click);
  map.on("mousemove", ({ point }) => {
    const over = featuresAt(point, ["reports", "leaders", "incidents", "places"], 3).length > 0;
    map.getCanvasContainer().classList.toggle("over-report", over);
  });
  onChange(switchedLayers, () => (showLayers(switchedLayers()), labelTownsOnce()));
  onChange(() => state.view.shading, shade);
  on("post", showPost);
  // A link's own position stands over that of its open post.
  let linkedPost = isLinked && Number(state.view.post);
  on("opened", (post) => (post.id === linkedPost ? (linkedPost = null) : bringIntoView(post)));
}

export function startAreas() {
  const load = follow(() => getFiltered("places"), showAreas);
  on("filters", load);
  load();
}

/**
 * Paints nothing until the first reports and shading have come, or have had their chance. Without a
 * GPU, a frame for each tile that arrives would take longer than all the rest.
 */
async function awaitFirstTiles() {
  const awaited = new Set(["outline", "reports", ...(chosenShading() ? ["shading"] : [])]);
  map.painter.render = () => {};
  await new Promise((resolve) => {
    map.on("sourcedata", ({ sourceId, isSourceLoaded, tile }) => {
      if (tile && isSourceLoaded && awaited.delete(sourceId) && !awaited.size) resolve();
    });
    map.once("load", resolve);
    setTimeout(resolve, FIRST_TILES_MS);
  });
  delete map.painter.render;
  map.redraw();
}
