// The list under review: a queue or a search's results.

import { getFiltered } from "./api.js";
import { button, fill, find, make, option, select, toggle } from "./dom.js";
import { follow } from "./live.js";
import { pendingChanges } from "./outbox.js";
import { openId, openPost } from "./panel.js";
import { activeFilters, announce, on, onChange, setView, state } from "./state.js";
import { flagTags, helpTag, tag, title, verdictTag } from "./tags.js";
import { count, joined, percent, time } from "./words.js";

const PAGE = 50;
export const LARGEST_PAGE = 1000;
const QUEUES = {
  unreviewed: "To review",
  needs_help: "Calls for help, unresolved",
  near_misses: "Near misses",
  unlocated: "Unlocated",
  unpinned: "Unlocated, or only an area",
  confirmed: "Confirmed",
  rejected: "Rejected",
  unread: "In a language not read",
  failed: "Failed posts",
  all: "All reports",
};
const NO_REPORTS = {
  near_misses:
    "The likeliest posts that the models passed over, or put down to another hazard. Promote any that report damage.",
  unread: "No model reads these. Promote any that report damage.",
  rejected: "Posts that a reviewer rejected.",
  failed: "These could not be analyzed, and may report damage.",
};

/** Null until the list's first answer. */
export let list = null;
let wanted = PAGE;

export const isSearch = () => state.view.tab === "search";
const queue = () => (state.view.queue in QUEUES ? state.view.queue : "unreviewed");
export const isForUndecided = () => !isSearch() && ["unreviewed", "near_misses"].includes(queue());
export const rows = () => list?.rows ?? [];

function source() {
  if (isSearch())
    return [`search/${state.view.in ? "photos" : "texts"}`, { q: state.view.q ?? "" }];
  return [
    "posts",
    { ...Object.fromEntries(new URLSearchParams(state.view.scope ?? "")), queue: queue() },
  ];
}

async function load() {
  const [path, parameters] = source();
  const loaded = { rows: [], hasMore: parameters.q !== "" };
  while (loaded.hasMore && loaded.rows.length < wanted) {
    const last = loaded.rows.at(-1);
    const limit = Math.min(wanted - loaded.rows.length, LARGEST_PAGE);
    const after = last && {
      after_id: last.id,
      ...(!isSearch() && { after_urgency: last.urgency }),
    };
    const answer = await getFiltered(path, { ...parameters, limit, ...after });
    const page = answer.rows ?? answer;
    loaded.rows.push(...page);
    loaded.unindexed = answer.unindexed;
    loaded.hasMore = page.length === limit && !(path === "search/photos" && limit === LARGEST_PAGE);
  }
  return loaded;
}

export const reload = follow(load, (loaded) => {
  list = loaded;
  if (list.unindexed) setTimeout(() => list === loaded && reload(), 2000);
  draw();
  announce("list");
});

export const showMore = () => ((wanted += PAGE), reload());

function drawRow(row) {
  const pending = pendingChanges(row.id);
  const holder = state.claims.get(row.id);
  const place = row.place_name ?? row.locality ?? (!row.location_precision && "Unlocated");
  const chance = row.status === "no_damage" && !row.review && row.probability >= 0.05;
  return make(
    "button.row",
    {
      onclick: (click) => click.detail > 1 || openPost(row.id),
      ariaCurrent: String(row.id === openId()),
    },
    isSearch() &&
      state.view.in &&
      make("img", { src: `api/photos/${row.photo_id}.jpg?side=480`, alt: "", loading: "lazy" }),
    make(
      "h3",
      {},
      title(row),
      Object.keys(pending).length
        ? tag("Not saved", "caution")
        : helpTag(row.help_status) || verdictTag(row.review) || flagTags(row)[0],
    ),
    make("p.words", { dir: "auto" }, row.text),
    make(
      "p.note",
      {},
      holder && make("b", {}, `${holder} has it open · `),
      joined(
        chance && `${percent(row.probability)} chance`,
        row.created_at && time(row.created_at),
        place,
        row.has_photo && "Photo",
      ),
    ),
  );
}

function explanation() {
  if (!isSearch()) {
    const filters = activeFilters().length ? " Only time, place and language filter them." : "";
    return NO_REPORTS[queue()] && NO_REPORTS[queue()] + filters;
  }
  if (list?.unindexed) return `Still indexing: ${count(list.unindexed, "post")} to go.`;
  return state.view.in && rows().length > 0 && "Damage photos, the closest to your words first.";
}

function emptiness() {
  if (!list)
    return isSearch() && state.view.in ? "Searching. The first search loads a model…" : "Loading…";
  if (isSearch() && !state.view.q) {
    return state.view.in
      ? "Describe a damage photo, such as “car under water”."
      : "Search the words of every post, in any language.";
  }
  const nothing = isSearch() ? "Nothing was found" : "Nothing is in this queue";
  return `${nothing}${activeFilters().length ? " with these filters" : ""}.`;
}

function draw() {
  const choose = (name) => setView({ queue: name });
  const medium = (name, value) =>
    toggle(name, (state.view.in ?? null) === value, () =>
      setView({ in: value, q: find("#words").value.trim() }),
    );
  fill(find("#medium"), medium("Texts", null), medium("Photos", "photos"));
  fill(
    find("#queue-bar"),
    select(
      "Queue",
      queue(),
      choose,
      Object.entries(QUEUES).map((pair) => option(...pair)),
    ),
    state.view.scope &&
      button(
        `${state.view.scope_name ?? "Some reports"} ✕`,
        () => showQueue("unreviewed"),
        "scope",
      ),
  );
  fill(find("#about-rows"), explanation());
  fill(
    find("#rows"),
    rows().length ? rows().map(drawRow) : make("p.empty", {}, emptiness()),
    list?.hasMore && button("Show more", showMore, "more"),
  );
}

export const showQueue = (name) =>
  setView({ tab: "review", queue: name, scope: null, scope_name: null });

/** Lists one incident's, place's or spot's reports, and opens the one given or else the first. */
async function showScope({ name, parameters, first }) {
  setView({
    tab: "review",
    queue: "all",
    scope: String(new URLSearchParams(parameters)),
    scope_name: name,
  });
  if (first) return openPost(first);
  await reload();
  if (rows().length) openPost(rows()[0].id);
}

export function startQueue() {
  onChange(
    () => [source(), [...state.filters]],
    () => {
      [list, wanted] = [null, PAGE];
      announce("list");
      draw();
      reload();
    },
  );
  on("scope", showScope);
  on("opened", () => find('#rows [aria-current="true"]')?.scrollIntoView({ block: "nearest" }));
  for (const name of ["outbox", "pulse", "post"]) on(name, draw);
  find("#words").value = state.view.q ?? "";
  find("#search-bar").onsubmit = (submit) => {
    submit.preventDefault();
    setView({ q: find("#words").value.trim() });
    find("#words").blur();
  };
  draw();
  reload();
}
