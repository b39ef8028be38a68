// The ranked list of incidents: where to send someone first.

import { get, latest } from "./api.js";
import { find, make, refill } from "./dom.js";
import { showCircle, showLeaders } from "./map.js";
import { announce, on, state } from "./state.js";
import { tag } from "./tags.js";
import { count, headline, joined, time } from "./words.js";

function row(incident) {
  const open = () => {
    showCircle(incident, Math.max(incident.radius_m * 1.5, 400));
    announce("incident", incident);
  };
  return make(
    "button.row.ranked",
    { onclick: open },
    make("span.rank", {}, incident.rank),
    make("h3", {}, headline(incident), incident.needs_help > 0 && tag("Asks for help", "urgent")),
    make("p.words", { dir: "auto" }, incident.text),
    make(
      "p.note",
      {},
      joined(
        count(incident.witnesses, "witness", "witnesses"),
        incident.confirmed && `${incident.confirmed} confirmed`,
        incident.place_name,
        incident.last_at && `latest ${time(incident.last_at)}`,
      ),
    ),
  );
}

const load = latest(
  () => get("incidents", { event: state.setup.event }),
  (incidents) => {
    showLeaders(incidents);
    refill(
      find("#incidents"),
      incidents.length
        ? incidents.map(row)
        : make("p.empty", {}, "No incidents yet. They need reports located to a street or better."),
    );
  },
);

export function startIncidents() {
  on("layers", load);
  on("incident", ({ id, rank }) =>
    announce("scope", { name: `Incident ${rank}`, parameters: { incident: id } }),
  );
  load();
}
