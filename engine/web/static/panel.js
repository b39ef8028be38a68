// One report: its photo, words, evidence and location, and the controls that review it.

import { get, latest } from "./api.js";
import { find, make, refill, toggle } from "./dom.js";
import { bringIntoView } from "./map.js";
import { announce, isPin, state } from "./state.js";
import { flagTags, tag, title, verdictTag } from "./tags.js";
import { count, distance, fullTime, joined, label, percent, spaced, split } from "./words.js";

export const GRADES = ["affected", "minor", "major", "destroyed"];
export const SEVERITIES = ["minor", "severe"];
let overlaid = true;

const command = (name, detail) => () => announce(name, detail);
const key = (name) => make("kbd", {}, name);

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

function figure(photo, findings) {
  if (!photo.id || photo.evicted) {
    const why = photo.evicted
      ? "was dropped to save space"
      : photo.error
        ? "could not be fetched"
        : "is not fetched yet";
    return make("p.missing", {}, `A photo ${why}.`);
  }
  const mapped = findings.find((finding) => finding.photo_id === photo.id && finding.has_overlay);
  const src = `api/photos/${photo.id}.jpg${mapped && overlaid ? `?overlay=${mapped.id}` : ""}`;
  const history = joined(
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
    mapped && toggle(["Damage overlay", key("O")], overlaid, switchOverlay),
    make("figcaption.note", {}, history),
  );
}

function particulars({ version, weights_hash, probability, evidence }) {
  const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  return Object.entries({ version, weights: weights_hash, score: probability, ...evidence })
    .filter(([, value]) => value != null)
    .map(([name, value]) => `${spaced(name)}: ${shown(value)}`);
}

/** What one analyzer found in one photo or in the text, likeliest first. */
function evidence(findings) {
  const [{ analyzer, probability, dav, severity, decides }] = findings;
  const named = ["severity", "hazard", "damage_type"].flatMap((field) =>
    findings.map((each) => each[field]),
  );
  const claim = severity === "none" ? "no damage" : spaced(joined(...new Set(named))) || "damage";
  return make(
    decides ? "details.finding" : "details.finding.supporting",
    {},
    make(
      "summary",
      {},
      make("b", {}, analyzer),
      make("span", {}, joined(claim, dav != null && `DAV ${dav.toPrecision(2)}`)),
      probability != null && [
        make("meter", { value: probability }),
        make("output", {}, percent(probability)),
      ],
    ),
    [...new Set(findings.flatMap(particulars))].map((line) => make("p.note", {}, line)),
  );
}

const bySubject = (findings) => [
  ...Map.groupBy(findings, (each) => `${each.analyzer} ${each.photo_id}`).values(),
];

function location(post) {
  if (post.longitude == null) return make("p", {}, "Unlocated, so it is not on the map.");
  const radius = `within ${distance(post.location_radius_m ?? 0)}`;
  const coordinates = `${post.latitude.toFixed(5)}, ${post.longitude.toFixed(5)}`;
  const place = isPin(post)
    ? (post.place_name ?? coordinates)
    : `Somewhere in ${post.place_name ?? "this area"}`;
  return [
    make("p", {}, `${place}, ${radius}`),
    make(
      "p.note",
      {},
      joined(
        label(post.location_precision),
        `from ${spaced(post.location_method)}`,
        isPin(post) && post.place_name && coordinates,
      ),
    ),
  ];
}

function choices(name, shortcut, field, options, chosen) {
  const chip = (option) =>
    toggle(
      label(option),
      option === chosen,
      command("change", { [field]: option === chosen ? null : option }),
    );
  return make(
    "div.choices",
    { role: "group", ariaLabel: name },
    make("span", {}, name, key(shortcut)),
    make("div", {}, options.map(chip)),
  );
}

function corrections({ review }) {
  return [
    choices("Hazard", "H", "hazard", state.setup.event_hazards, review.hazard),
    choices("Severity", "S", "severity", SEVERITIES, review.severity),
    choices("FEMA", "1–4", "fema_grade", GRADES, review.fema_grade),
  ];
}

function verdicts({ review, longitude }) {
  const verdict = (value, text, shortcut) =>
    make(
      `button.${value}`,
      { ariaPressed: String(review.verdict === value), onclick: command("verdict", value) },
      text,
      key(shortcut),
    );
  return [
    verdict("confirmed", "Confirm", "C"),
    verdict("rejected", "Reject", "X"),
    make("button", { onclick: command("move") }, longitude == null ? "Place" : "Move", key("M")),
  ];
}

function draw(post) {
  const link =
    /^https?:\/\//i.test(post.url) &&
    make("a", { href: post.url, target: "_blank", rel: "noopener noreferrer" }, "Open the post ↗");
  const reviewed = Object.values(post.review).some(Boolean);
  const section = (name, ...children) => make("section", {}, make("h4", {}, name), children);
  refill(
    find("#post h2"),
    title(post),
    make("button.close", { ariaLabel: "Close", onclick: () => showPost(null) }, "✕"),
  );
  refill(find("#post footer"), verdicts(post));
  refill(
    find("#post .body"),
    post.photos.map((photo) => figure(photo, post.findings)),
    make("blockquote", { dir: "auto" }, highlighted(post)),
    make(
      "p.note.source",
      {},
      make(
        "span",
        {},
        joined(post.created_at && fullTime(post.created_at), post.source_id.slice(0, 24)),
      ),
      link,
    ),
    make(
      "p.tags",
      {},
      verdictTag(post.review.verdict),
      flagTags(post),
      split(post.damage_types).map((name) => tag(label(name))),
    ),
    post.failures.map((failure) => make("p.missing", {}, failure)),
    section("Location", location(post)),
    post.findings.length > 0 &&
      section(
        [
          "Evidence",
          post.findings.some(({ decides }) => !decides) &&
            make("small", {}, "Grey lines do not decide"),
        ],
        bySubject(post.findings).map(evidence),
      ),
    section(
      [
        "Your review",
        reviewed && make("button.link", { onclick: command("clear") }, "Clear review"),
      ],
      corrections(post),
    ),
  );
}

/** The field keeps the keyboard throughout, or the rest of a note would be read as commands. */
function showNote(post, isSamePost) {
  const note = find("#note");
  const isTyping = document.activeElement === note;
  if (isTyping && isSamePost) return;
  // Leaving the field saves it, to the post that it was written for.
  note.blur();
  note.value = post?.review.note ?? "";
  if (isTyping) note.focus();
}

export function showPost(post) {
  const isSamePost = post?.id === state.post?.id;
  const scrolled = isSamePost ? find("#post .body").scrollTop : 0;
  showNote(post, isSamePost);
  state.post = post;
  find("#post").hidden = !post;
  if (post) draw(post);
  find("#post .body").scrollTop = scrolled;
  announce("post", post);
}

export const openPost = latest(
  (id) => get(`posts/${id}`),
  (post) => {
    showPost(post);
    bringIntoView(post);
  },
);

export function switchOverlay() {
  overlaid = !overlaid;
  showPost(state.post);
}
