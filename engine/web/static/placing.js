// Moving a pin. Clicking, typing and the arrow keys only move a marker; "Save pin" saves it.

import { Marker } from "../vendor/maplibre-gl.mjs";
import { metresFromBox, parseCoordinates } from "./coordinates.js";
import { button, fill, find, make } from "./dom.js";
import { map } from "./map.js";
import { isPin, on, state } from "./state.js";
import { coordinates, distance } from "./words.js";

// A pin counts as exact, and from further out a pixel is tens of metres or more.
const PLACING_ZOOM = 14;
const FAR_M = 25_000;
const NUDGE_PX = 20;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const marker = new Marker({ color: "#17212e" });
const field = find("#placing input");
/** While placing: the post's id, what saves the pin, the view before, and the spot with its zoom. */
let placing = null;

export const isPlacing = () => placing !== null;

function tell(message, ...choices) {
  fill(find("#placing .question"), message && make("p", {}, message), choices);
}

function stop() {
  placing = null;
  marker.remove();
  map.doubleClickZoom.enable();
  document.body.classList.remove("placing");
  field.blur();
}

function cancel() {
  map.jumpTo(placing.view);
  stop();
}

export function startPlacing(save) {
  const { id, longitude, latitude } = state.post;
  placing = { id, save, spot: null, view: { center: map.getCenter(), zoom: map.getZoom() } };
  document.body.classList.add("placing");
  field.value = "";
  tell(null);
  map.doubleClickZoom.disable();
  map.resize();
  const zoom = Math.max(map.getZoom(), isPin(state.post) ? PLACING_ZOOM : 0);
  if (longitude != null) map.jumpTo({ center: [longitude, latitude], zoom });
  // A phone's keyboard would cover the map.
  if (matchMedia("(pointer: fine)").matches) field.focus();
}

function mark(spot) {
  Object.assign(placing, { spot, zoom: map.getZoom() });
  marker.setLngLat([spot.longitude, spot.latitude]).addTo(map);
  tell(null);
}

function point(lngLat) {
  const { lng, lat } = lngLat.wrap();
  field.value = "";
  mark({ longitude: lng, latitude: lat });
}

function finish(pin) {
  const { save } = placing;
  stop();
  save({ pin });
}

const goTo = ({ longitude, latitude }, zoom) => map.jumpTo({ center: [longitude, latitude], zoom });

function askIfFar(pin) {
  const { bounds } = state.setup;
  const away = (spot) => (bounds ? metresFromBox(spot, bounds) : 0);
  const { longitude: x, latitude: y } = pin;
  if (away(pin) < FAR_M && (x || y)) return finish(pin);
  const slips = [
    [-x, y],
    [x, -y],
    [-x, -y],
    [y, x],
    [-y, x],
    [y, -x],
  ];
  const meant = slips
    .map(([longitude, latitude]) => ({ longitude, latitude }))
    .find((spot) => bounds && Math.abs(spot.latitude) <= 90 && away(spot) < FAR_M);
  tell(
    bounds ? `That is ${distance(away(pin))} from the event's area.` : "That is in the open sea.",
    meant &&
      button(
        `Save ${coordinates(meant)} instead`,
        () => (goTo(meant, PLACING_ZOOM), finish(meant)),
      ),
    button("Save it anyway", (click) => click.detail > 1 || finish(pin)),
  );
}

function save(submit) {
  submit.preventDefault();
  if (field.value.trim()) {
    try {
      const typed = parseCoordinates(field.value);
      goTo(typed, PLACING_ZOOM);
      mark(typed);
    } catch (error) {
      return tell(error.message);
    }
  }
  if (!placing.spot) return tell("First choose the spot, or type its coordinates.");
  if (placing.zoom >= PLACING_ZOOM) return askIfFar(placing.spot);
  goTo(placing.spot, Math.min(Math.max(map.getZoom(), placing.zoom + 3), PLACING_ZOOM));
  tell("That was too far out to be exact. Choose the spot again, now that it is closer.");
}

function press(event) {
  if (!placing || find("dialog[open]")) return;
  const isButton = event.target.matches("button");
  if (event.key === "Escape") cancel();
  else if (event.key === "Enter" && !isButton) find("#placing").requestSubmit();
  else if (event.key in ARROWS && !field.value) {
    const { x, y } = map.project(placing.spot ? marker.getLngLat() : map.getCenter());
    const [right, down] = ARROWS[event.key];
    point(map.unproject([x + right * NUDGE_PX, y + down * NUDGE_PX]));
    goTo(placing.spot, map.getZoom());
  } else {
    // Typing goes to the field, wherever the last click was.
    if (/^[\d(NSEW-]$/i.test(event.key) && !event.ctrlKey && !event.metaKey) field.focus();
    return;
  }
  event.preventDefault();
  event.stopPropagation();
}

on("place", point);
on("post", () => placing && state.post?.id !== placing.id && stop());
addEventListener("keydown", press, { capture: true });
find("#placing").onsubmit = save;
find("#cancel-placing").onclick = cancel;
