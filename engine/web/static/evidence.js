// What a post says and shows, where it is, and what the models made of it.

import { key, make, toggle } from "./dom.js";
import { announce, isPin, state } from "./state.js";
import { flagTags, tag } from "./tags.js";
import * as say from "./words.js";

const { count, fullTime, joined, label, spaced } = say;

export const section = (name, ...children) => make("section", {}, make("h4", {}, name), children);

function highlighted({ text, findings }) {
  const words = findings
    .flatMap(({ evidence }) => evidence.words ?? [])
    .filter((word) => typeof word === "string" && word);
  if (!words.length) return text;
  const escaped = words
    .sort((a, b) => b.length - a.length)
    .map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  const pattern = new RegExp(`(?<![\\p{L}\\p{N}])(${escaped.join("|")})(?![\\p{L}\\p{N}])`, "iu");
  return text.split(pattern).map((part, index) => (index % 2 ? make("mark", {}, part) : part));
}

const clock = (seconds) =>
  `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

function figure(photo, findings, overlaid) {
  if (!photo.id || photo.evicted) {
    const why = photo.error ? "could not be fetched" : "is not fetched yet";
    return make("p.missing", {}, `A photo ${photo.evicted ? "was dropped to save space" : why}.`);
  }
  const mapped = findings.find((finding) => finding.photo_id === photo.id && finding.has_overlay);
  const src = `api/photos/${photo.id}.jpg${mapped && overlaid ? `?overlay=${mapped.id}` : ""}`;
  const history = joined(
    photo.frame_s != null && `A video's frame at ${clock(photo.frame_s)}`,
    photo.copies > 1 ? `In ${count(photo.copies, "post")}` : "In this post only",
    photo.first_seen_at && `first seen ${fullTime(photo.first_seen_at)}`,
    photo.taken_at && `taken ${fullTime(photo.taken_at)}`,
  );
  return make(
    "figure",
    {},
    make(
      "a",
      { href: `api/photos/${photo.id}.jpg?side=2048`, target: "_blank" },
      make("img", { src, alt: "The post's photo" }),
    ),
    mapped && toggle(["Damage overlay", key("O")], overlaid, () => announce("overlay")),
    make(
      "figcaption.note",
      {},
      mapped &&
        overlaid &&
        make("p", {}, "Tinted where it looks damaged: yellow a little, red most."),
      history,
    ),
  );
}

export function content(post, overlaid) {
  const link =
    /^https?:\/\//i.test(post.url) &&
    make("a", { href: post.url, target: "_blank", rel: "noopener noreferrer" }, "Open the post ↗");
  const about = joined(
    post.created_at && fullTime(post.created_at),
    post.language && say.language(post.language),
    `id\u00a0${post.source_id.slice(0, 24)}`,
  );
  return [
    make(
      "div",
      {},
      post.photos.map((photo) => figure(photo, post.findings, overlaid)),
    ),
    make("blockquote", { dir: "auto" }, highlighted(post)),
    make("p.note.source", {}, make("span", {}, about), link),
    make(
      "p.tags",
      {},
      post.trusted && tag("Field data", "confirmed"),
      flagTags(post),
      post.water_depth_m != null && tag(`Water ${say.depth(post.water_depth_m)} deep`),
      post.fema_grade && tag(`FEMA grade: ${post.fema_grade}`),
      say.split(post.damage_types).map((name) => tag(label(name))),
    ),
    post.status === "unread" &&
      make("p.missing", {}, "No model reads this language, so the text may report damage."),
    post.failures.map((failure) => make("p.missing", {}, label(failure))),
    post.kept && section("From the sheet", facts(Object.entries(post.kept))),
  ];
}

export const facts = (pairs) =>
  make(
    "table.facts",
    {},
    pairs.map(([name, value]) =>
      make("tr", {}, make("th", {}, name), make("td", { dir: "auto" }, String(value))),
    ),
  );

function particulars({ analyzer, version, weights_hash, probability, evidence }) {
  const shown = (value) =>
    [value].flat().map((part) => (typeof part === "object" ? JSON.stringify(part) : part));
  const model = `${analyzer}, version ${version}`;
  return Object.entries({ model, weights: weights_hash, score: probability, ...evidence })
    .filter(([, value]) => value != null)
    .map(([name, value]) => `${label(name)}: ${shown(value).join(", ")}`);
}

/** What one analyzer found in one photo or in the text, likeliest first. */
function finding(findings, status) {
  const [{ analyzer, hazard, photo_id, probability, dav, severity, decides }] = findings;
  const named = ["severity", "hazard", "damage_type"].flatMap((field) =>
    findings.map((each) => each[field]),
  );
  const claim = severity === "none" ? "no damage" : spaced(joined(...new Set(named))) || "damage";
  const about = state.setup.analyzers[analyzer];
  const isRuledOut =
    status === "no_damage" && hazard && !state.setup.event_hazards.includes(hazard);
  return make(
    decides ? "details.finding" : "details.finding.supporting",
    {},
    make(
      "summary",
      {},
      make("b", {}, photo_id ? "Photo" : "Text"),
      make(
        "span",
        {},
        label(claim),
        isRuledOut &&
          make("small", {}, `Not counted: ${spaced(hazard)} is not a hazard of this event.`),
        !decides && make("small", {}, `Second opinion. ${about ?? ""}`),
        dav != null &&
          make(
            "small",
            {},
            `Damage value ${dav.toPrecision(2)}: its damage map's average, where 0 is none.`,
          ),
      ),
      probability != null && make("output", {}, say.percent(probability)),
    ),
    [...new Set(findings.flatMap(particulars))].map((line) => make("p.note", {}, line)),
  );
}

export function evidence({ findings, status }) {
  const bySubject = Map.groupBy(findings, (each) => `${each.analyzer} ${each.photo_id}`);
  const name = ["What the models found", make("small", {}, "Chance of damage")];
  return (
    findings.length > 0 &&
    section(
      name,
      [...bySubject.values()].map((each) => finding(each, status)),
    )
  );
}

const METHODS = {
  review: "Placed by a reviewer",
  coordinates: "From the post's coordinates",
  check_in: "From a check-in, which marks a place and not a spot",
  near_sender: "Near where it was sent from",
  photo_gps: "From the photo's GPS",
  platform_place: "From the place tagged on the post",
};
const method = (name) =>
  METHODS[name] ??
  (name.startsWith("text_")
    ? `From the ${spaced(name.slice(5))} in the text`
    : `By ${spaced(name)}`);

export function location(post) {
  const unplaced =
    post.unplaced_address &&
    make("p.missing", {}, `It names “${post.unplaced_address}”, which could not be found.`);
  if (post.longitude == null) {
    return section("Location", make("p", {}, "Unlocated, so it is not on the map."), unplaced);
  }
  const name = post.place_name ?? post.locality;
  const place = isPin(post)
    ? (post.place_name ?? say.coordinates(post))
    : `Somewhere in ${name ?? "this area"}`;
  const around = [post.locality, post.county, post.state, post.country].filter(Boolean);
  return section(
    "Location",
    make("p", {}, `${place}, within ${say.distance(post.location_radius_m ?? 0)}`),
    make("p.note", {}, [...new Set(around)].join(", ")),
    make(
      "p.note",
      {},
      joined(method(post.location_method), isPin(post) && post.place_name && say.coordinates(post)),
    ),
    unplaced,
  );
}
