// Instants are milliseconds. They are shown on a zone's clock, never on the browser's.

export const MINUTE = 60_000;
export const SLOT = 5 * MINUTE;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const WEEKDAYS = "Mon Tue Wed Thu Fri Sat Sun".split(" ");
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

let skew = 0;

/** A screen on a plant network may have no time server, so the service's clock counts. */
export function setClock(serviceTime) {
  const difference = serviceTime - Date.now();
  skew = Math.abs(difference) > MINUTE ? difference : 0;
}

export const now = () => Date.now() + skew;
export const iso = (time) => new Date(time).toISOString();

const formats = new Map();

/** The zone's offset at that instant, such as "UTC+01:00". */
export function offset(time, timeZone) {
  if (!formats.has(timeZone)) {
    formats.set(timeZone, new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" }));
  }
  return `UTC${formats.get(timeZone).format(new Date(time)).split("GMT")[1] || "+00:00"}`;
}

/** What the zone's wall clock shows, as a date whose UTC fields say it. */
export function localTime(time, timezone) {
  if (timezone === "UTC") return new Date(time);
  const [, sign, hours, minutes] = offset(time, timezone).match(/(\D)(\d\d):(\d\d)/);
  return new Date(+new Date(time) + (sign === "+" ? 1 : -1) * (hours * HOUR + minutes * MINUTE));
}

/** The reverse of `localTime`. A time that repeats is the first; one that is skipped moves on. */
export function fromLocalTime(local, timezone) {
  const [before, after] = [-DAY, DAY].map(
    (side) => 2 * local + side - localTime(local + side, timezone),
  );
  return [before, after].find((time) => +localTime(time, timezone) === local) ?? before;
}

/** When the zone's clock changes within the period, each as `{time, text}`. */
export function clockChanges(from, to, timezone) {
  const shift = (time) => localTime(time, timezone) - time;
  const changes = [];
  for (let since = Math.floor(from / SLOT) * SLOT; since < to; since += DAY) {
    const [before, after] = [shift(since), shift(since + DAY)];
    if (before === after) continue;
    let time = since;
    while (shift(time) === before) time += SLOT;
    if (time <= to)
      changes.push({ time, text: `Clocks go ${after > before ? "forward" : "back"}` });
  }
  return changes;
}

export const clock = (time, timezone = "UTC") => iso(localTime(time, timezone)).slice(11, 16);
export const weekday = (time, timezone = "UTC") =>
  WEEKDAYS[(localTime(time, timezone).getUTCDay() + 6) % 7];

export const month = (time, timezone = "UTC") => MONTHS[localTime(time, timezone).getUTCMonth()];
export const plainDate = (time, timezone) => iso(localTime(time, timezone)).slice(0, 10);

/** "2 Mar". Without a time zone it takes a plain date, such as "2026-03-02". */
export function date(time, timezone = "UTC") {
  return `${localTime(time, timezone).getUTCDate()} ${month(time, timezone)}`;
}

/** "Mon 2 Mar", with the year if that is not plain. */
export function day(time, timezone = "UTC") {
  const far = Math.abs(now() - new Date(time)) > 60 * DAY;
  const year = far ? ` ${localTime(time, timezone).getUTCFullYear()}` : "";
  return `${weekday(time, timezone)} ${date(time, timezone)}${year}`;
}

export const isToday = (date, timezone) => plainDate(now(), timezone) === date;

export const moment = (time, timezone) => `${day(time, timezone)}, ${clock(time, timezone)}`;

/** As `moment`, but only the time of day if it is today. */
export const when = (time, timezone) =>
  (day(time, timezone) === day(now(), timezone) ? clock : moment)(time, timezone);

export function duration(length) {
  const minutes = Math.round(length / MINUTE);
  if (minutes < 60) return `${minutes} min`;
  if (minutes < 600 && minutes % 60) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  if (length < 2 * DAY) return `${Math.round(length / HOUR)} h`;
  const days = Math.round(length / DAY);
  return days < 731 ? `${days} days` : `${Math.floor(days / 365.25)} years`;
}

export const age = (time) => now() - new Date(time);
export const ago = (time) => (age(time) < MINUTE ? "just now" : `${duration(age(time))} ago`);
