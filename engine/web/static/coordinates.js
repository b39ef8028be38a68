// Reading typed coordinates, and measuring on the globe.

const EARTH_RADIUS_M = 6371008.8;
const RADIANS = Math.PI / 180;

const NUMBER = String.raw`\d+(?:\.\d+)?`;
const SIZE = String.raw`(${NUMBER})(?:\s*°(?:\s*(${NUMBER})\s*'(?:\s*(${NUMBER})\s*")?)?)?`;
// If the text starts with a hemisphere, each stands before its angle.
const ANGLE = String.raw`(?:([-+NSEW])\s*)?${SIZE}(?:(?<!^[NSEW].*)\s*([NSEW]))?`;
const PAIR = new RegExp(String.raw`^${ANGLE}(?:\s*[,;/]\s*|\s+)${ANGLE}$`);

function angle([before, degrees, minutes, seconds, after]) {
  const side = after ?? before ?? "+";
  const size = Number(degrees) + (minutes ?? 0) / 60 + (seconds ?? 0) / 3600;
  const isSound = !(before && after) && !(minutes >= 60 || seconds >= 60);
  return {
    side,
    value: "-SW".includes(side) ? -size : size,
    isSound,
    isFine: minutes || degrees.includes("."),
  };
}

/** `29.76, -95.37`, `29,76 -95,37` or `29°45'36"N 95°22'12"W`. Throws a sentence otherwise. */
export function parseCoordinates(typed) {
  let text = typed
    .toUpperCase()
    .replace(/[−–]/g, "-")
    .replace(/[″”]|''/g, '"');
  text = text
    .replace(/[′’]/g, "'")
    .replace(/º/g, "°")
    .replace(/[()[\]]/g, "")
    .trim();
  if (!text.includes(".") && text.match(/\d,\d/g)?.length === 2) {
    text = text.replace(/(\d),(\d)/g, "$1.$2");
  }
  const parts = text.match(PAIR)?.slice(1);
  const angles = parts ? [angle(parts.slice(0, 5)), angle(parts.slice(5))] : [];
  if ("EW".includes(angles[0]?.side)) angles.reverse();
  const [north, east] = angles;
  const isOnEarth = Math.abs(north?.value) <= 90 && Math.abs(east?.value) <= 180;
  const isSound = angles.every((each) => each.isSound);
  if (!isOnEarth || !isSound || "EW".includes(north.side) || "NS".includes(east.side)) {
    throw new Error("Type latitude, then longitude, in degrees: 29.76, -95.37");
  }
  if (!north.isFine && !east.isFine) {
    throw new Error(
      "Whole degrees are too rough for a pin. Type both with decimals: 29.76, -95.37",
    );
  }
  return { latitude: north.value, longitude: east.value };
}

function metresBetween(one, other) {
  const haversine = (degrees) => Math.sin((degrees * RADIANS) / 2) ** 2;
  const across = Math.cos(one.latitude * RADIANS) * Math.cos(other.latitude * RADIANS);
  const sum =
    haversine(one.latitude - other.latitude) + across * haversine(one.longitude - other.longitude);
  return 2 * EARTH_RADIUS_M * Math.asin(Math.sqrt(Math.min(sum, 1)));
}

/** Zero inside. East may lie beyond 180. */
export function metresFromBox({ longitude, latitude }, [west, south, east, north]) {
  const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
  const unwrapped = longitude + 360 * Math.round(((west + east) / 2 - longitude) / 360);
  const nearest = {
    longitude: clamp(unwrapped, west, east),
    latitude: clamp(latitude, south, north),
  };
  return metresBetween({ longitude, latitude }, nearest);
}

/** The ring of points at a true distance around a centre. */
export function circle({ longitude, latitude }, radius, properties = {}) {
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
