// Values as people read them.

import { state } from "./state.js";

export const number = (value) => value.toLocaleString("en-US");
export const shortNumber = (value) =>
  value < 10_000 ? number(value) : value.toLocaleString("en-US", { notation: "compact" });
export const count = (value, one, many = `${one}s`) =>
  `${number(value)} ${value === 1 ? one : many}`;
export const percent = (share) => (share > 0.99 ? ">99%" : `${Math.round(share * 100)}%`);
export const spaced = (name) => name.replaceAll("_", " ");
export const label = (name) => name[0].toUpperCase() + spaced(name).slice(1);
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

const SECONDS = { year: 31557600, month: 2629800, day: 86400, hour: 3600, minute: 60 };

export function ago(moment) {
  const seconds = (Date.now() - new Date(moment)) / 1000;
  const unit = Object.keys(SECONDS).find((name) => seconds >= SECONDS[name]);
  return unit ? `${count(Math.floor(seconds / SECONDS[unit]), unit)} ago` : "just now";
}

export const headline = ({ severity, hazard }) =>
  label([severity, hazard, "damage"].filter(Boolean).join(" "));
