// The ranked lists of places and of incidents: where to send someone first.

import { getFiltered } from "./api.js";
import { button, fill, find, make, toggle } from "./dom.js";
import { follow } from "./live.js";
import { showCircle, showLeaders, showRankedPlaces } from "./map.js";
import { activeFilters, announce, on, onChange, setView, state } from "./state.js";
import { tag } from "./tags.js";
import { count, depth, headline, joined, needingHelp, number, time } from "./words.js";

const PAGE = 50;
const MOST = 1000;
export const LEVELS = { locality: "Towns", county: "Counties", state: "States" };
const level = () => (state.view.level in LEVELS ? state.view.level : "locality");

const reports = ({ reports, matching }) =>
  matching == null
    ? count(reports, "report")
    : `${number(matching)} of ${count(reports, "report")} match`;

const row = (ranked, onclick, heading, ...lines) =>
  make(
    "button.row.ranked",
    { onclick },
    make(ranked.rank ? "span.rank" : "span.rank.none", {}, ranked.rank ?? "–"),
    make(
      "h3",
      {},
      make("span", {}, heading),
      ranked.needs_help > 0 && tag(needingHelp(ranked.needs_help), "urgent"),
    ),
    lines,
  );

const witnesses = ({ witnesses }) => count(witnesses, "witness", "witnesses");

function openIncident({ id, rank, top_report_id }) {
  announce("scope", {
    name: `Incident ${rank}`,
    parameters: { incident: id },
    first: top_report_id,
  });
}

const incidentRow = (incident) =>
  row(
    incident,
    () => (showCircle(incident, Math.max(incident.radius_m * 1.5, 400)), openIncident(incident)),
    incident.place_name ?? headline(incident),
    make("p.words", { dir: "auto" }, incident.text),
    make(
      "p.note",
      {},
      joined(
        headline(incident),
        witnesses(incident),
        incident.matching != null && reports(incident),
        incident.confirmed && `${incident.confirmed} confirmed`,
        incident.last_at && `latest ${time(incident.last_at)}`,
      ),
    ),
  );

function openPlace(place) {
  announce("scope", { name: place.name, parameters: { place: place.place_key } });
}

/** A county is named only to tell namesakes in one state apart. */
function placeTitle({ name, county, state, kind }, listed) {
  const namesakes = listed.filter((each) => each.name === name && each.state === state);
  const parts = [name, namesakes.length > 1 && county, kind !== "state" && state];
  return parts.filter(Boolean).join(", ");
}

const placeRow = (place, _, listed) =>
  row(
    place,
    () => (showCircle(place, place.radius_m * 1.3), openPlace(place)),
    placeTitle(place, listed),
    make(
      "p.words",
      {},
      joined(
        witnesses(place),
        reports(place),
        place.severe && `${place.severe} severe`,
        place.casualties && `${place.casualties} of deaths or injuries`,
        place.water_depth_m && `water to ${depth(place.water_depth_m)}`,
      ),
    ),
    make(
      "p.note",
      {},
      joined(
        place.rank
          ? place.basis !== "witnesses" && `Ranked on ${place.basis}`
          : "Too little evidence to rank",
        place.population && `${number(place.population)} residents`,
        place.last_at && `latest ${time(place.last_at)}`,
      ),
    ),
  );

/** A list that loads while it or its marks are on the screen, a page at a time. */
function rankedList(name, { path, parameters, drawRow, drawMarks, heading, nothing }) {
  let limit = PAGE;
  const isWanted = () => [state.view.tab, state.view.marks].includes(name);
  const showMore = () => ((limit = Math.min(limit * 2, MOST)), reload());
  const reload = follow(
    () => isWanted() && getFiltered(path, { ...parameters(), limit }),
    (loaded) => {
      if (!loaded) return;
      drawMarks(loaded);
      const filtered = `No ${name} have a report that matches the filters.`;
      fill(
        find(`#${name}`),
        heading(loaded),
        loaded.length
          ? loaded.map(drawRow)
          : make("p.empty", {}, activeFilters().length ? filtered : nothing),
        loaded.length === limit &&
          (limit < MOST
            ? button(`These are the first ${limit}. Show more`, showMore, "more")
            : make("p.empty", {}, `These are the first ${number(MOST)}. Filter to see others.`)),
      );
    },
  );
  onChange(() => [isWanted(), parameters(), [...state.filters]], reload);
  reload();
}

function placesHeading(places) {
  const ranks = places.map(({ rank }) => rank).filter(Boolean);
  const chip = ([kind, text]) => toggle(text, kind === level(), () => setView({ level: kind }));
  return [
    make("div.bar", {}, Object.entries(LEVELS).map(chip)),
    make(
      "p.about",
      {},
      new Set(ranks).size < ranks.length &&
        "Places share a rank when the evidence cannot tell them apart.",
    ),
  ];
}

export function startRanks() {
  on("incident", openIncident);
  on("ranked-place", openPlace);
  rankedList("incidents", {
    path: "incidents",
    parameters: () => ({}),
    drawRow: incidentRow,
    drawMarks: showLeaders,
    heading: () => null,
    nothing:
      "No incidents yet. They need first-hand reports located to a street or better. See Places for the rest.",
  });
  rankedList("places", {
    path: "damage-places",
    parameters: () => ({ kind: level() }),
    drawRow: placeRow,
    drawMarks: showRankedPlaces,
    heading: placesHeading,
    nothing: "No report is located to one of these yet.",
  });
}
