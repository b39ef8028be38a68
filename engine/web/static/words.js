// Values as people read them.

import { state } from "./state.js";

export const number = (value) => value.toLocaleString("en-US");
export const shortNumber = (value) =>
  value < 10_000 ? number(value) : value.toLocaleString("en-US", { notation: "compact" });
export const count = (value, one, many = `${one}s`) =>
  `${number(value)} ${value === 1 ? one : many}`;
export const percent = (share) => (share > 0.99 ? "over 99%" : `${Math.round(share * 100)}%`);
export const spaced = (name) => name.replaceAll("_", " ");
export const label = (name) => name.charAt(0).toUpperCase() + spaced(name).slice(1);
export const split = (list) => (list ? list.split(",") : []);
export const joined = (...parts) => parts.filter(Boolean).join(" · ");

export const distance = (metres) =>
  metres < 1000
    ? `${Math.round(metres)} m`
    : `${number(Number((metres / 1000).toPrecision(2)))} km`;

const inZone = (moment, options) =>
  new Date(moment).toLocaleString("en-GB", { timeZone: state.setup.timezone, ...options });
const DAY = { day: "numeric", month: "short" };
const CLOCK = { hour: "2-digit", minute: "2-digit" };

export const day = (moment) => inZone(moment, DAY);
export const time = (moment) => inZone(moment, { ...DAY, ...CLOCK });
export const fullTime = (moment) => inZone(moment, { ...DAY, year: "numeric", ...CLOCK });

export const headline = ({ severity, hazard }) =>
  label([severity, hazard, "damage"].filter(Boolean).join(" "));

const LANGUAGES = new Intl.DisplayNames("en", { type: "language" });
export const language = (code) => (/^[a-z]{2,3}$/.test(code) ? LANGUAGES.of(code) : label(code));

export const depth = (metres) =>
  `${Number(metres.toFixed(metres < 1 ? 2 : 1))} m (${Number((metres / 0.3048).toFixed(1))} ft)`;

export const coordinates = ({ latitude, longitude }) =>
  `${latitude.toFixed(5)}, ${longitude.toFixed(5)}`;

export function quantity(value, unit) {
  if (typeof value !== "number") return unit === "time" ? fullTime(value) : value;
  const scaled = unit === "%" ? value * 100 : value;
  const figure = number(Number.isInteger(scaled) ? scaled : Number(scaled.toPrecision(2)));
  return unit === "%" ? `${figure}%` : `${figure} ${unit}`.trim();
}

export const needingHelp = (calls) => `${number(calls)} ${calls === 1 ? "needs" : "need"} help`;

export const HELP_STATES = {
  open: "Asks for help",
  passed_on: "Call passed on",
  resolved: "Call resolved",
  dismissed: "Not a call for help",
};

const FIELDS = {
  verdict: ["verdict", label],
  hazard: ["hazard", (name) => `Hazard: ${spaced(name)}`],
  severity: ["severity", (name) => `Severity: ${name}`],
  fema_grade: ["FEMA grade", (name) => `FEMA grade: ${name}`],
  pin: ["pin", (pin) => `Placed at ${coordinates(pin)}`],
  note: ["note", (note) => `Note: “${note}”`],
  help_status: ["state of the call", (name) => HELP_STATES[name]],
};

/** Some fields of a review, as a phrase. Null stands for a field that was removed. */
export const describe = (fields) =>
  joined(
    ...Object.entries(FIELDS)
      .filter(([field]) => field in fields)
      .map(([field, [name, phrase]]) => (fields[field] ? phrase(fields[field]) : `No ${name}`)),
  );
