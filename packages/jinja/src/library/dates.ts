import { fail } from "../errors.ts";
import { str } from "../python/print.ts";
import { builtin, table } from "../python/signature.ts";
import { asString, defined, type Value } from "../python/values.ts";

const DAY_MS = 86_400_000;

const UNIT_MS = {
  sec: 1000,
  second: 1000,
  min: 60_000,
  minute: 60_000,
  hour: 3_600_000,
  day: DAY_MS,
  week: 7 * DAY_MS,
};
const WRITTEN = /^(\d{4}[-/]\d\d[-/]\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?)(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?)?$/;

/** The words that Salt reads with timelib, which tells the time in UTC. */
function fromWords(text: string): string {
  const days = ["yesterday", "today", "tomorrow"].indexOf(text);
  if (days >= 0) return new Date(Date.now() + (days - 1) * DAY_MS).toISOString().slice(0, 10);
  const [, count = "0", unit, ago] = /^([+-]?\d{1,5}) *([a-z]+?)s?( ago)?$/.exec(text) ?? [];
  const step = text === "now" ? 0 : Object.entries(UNIT_MS).find(([name]) => name === unit)?.[1];
  return step === undefined
    ? text
    : new Date(Date.now() + Number(count) * step * (ago ? -1 : 1)).toISOString();
}

/** As in Salt, a written time is taken as it stands, whatever its zone. */
function toDate(value: Value): Date {
  if (defined(value) === null) return new Date();
  const text = str(value);
  const [, day, time = "00:00"] = WRITTEN.exec(fromWords(text)) ?? [];
  const seconds = /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : Number.NaN;
  const date = new Date(day ? `${day.replaceAll("/", "-")}T${time}` : seconds * 1000);
  return Number.isNaN(date.getTime())
    ? fail("expected None, seconds since 1970, YYYY-MM-DD HH:MM:SS, or words such as 'now' or '2 days ago'")
    : date;
}

/** In local time and in English, as in Python. */
function strftime(date: Date, format: string): string {
  const padded = (number: number, width = 2): string => String(number).padStart(width, "0");
  const named = (options: Intl.DateTimeFormatOptions): string => date.toLocaleString("en-US", options);
  const [year, month, day, hour] = [date.getFullYear(), date.getMonth(), date.getDate(), date.getHours()];
  const yearDay = (Date.UTC(year, month, day) - Date.UTC(year, 0, 1)) / DAY_MS;
  const sinceMonday = (date.getDay() + 6) % 7;
  // An ISO week belongs to the year of its Thursday.
  const thursday = new Date(year, month, day - sinceMonday + 3);
  const like = (other: string) => (): string => strftime(date, other);
  const fields: Readonly<Record<string, () => string>> = {
    C: () => padded(Math.floor(year / 100)),
    e: () => String(day).padStart(2),
    k: () => String(hour).padStart(2),
    l: () => String(hour % 12 || 12).padStart(2),
    f: () => padded(date.getMilliseconds() * 1000, 6),
    u: () => String(sinceMonday + 1),
    U: () => padded(Math.floor((yearDay + 7 - date.getDay()) / 7)),
    W: () => padded(Math.floor((yearDay + 7 - sinceMonday) / 7)),
    V: () => padded(Math.ceil(Number(strftime(thursday, "%j")) / 7)),
    G: () => String(thursday.getFullYear()),
    c: like("%a %b %e %T %Y"),
    D: like("%m/%d/%y"),
    x: like("%D"),
    X: like("%T"),
    R: like("%H:%M"),
    r: like("%I:%M:%S %p"),
    h: like("%b"),
    n: () => "\n",
    t: () => "\t",
    // Salt's dates have no zone.
    z: () => "",
    Z: () => "",
    Y: () => String(year),
    y: () => padded(year % 100),
    m: () => padded(month + 1),
    d: () => padded(day),
    j: () => padded(yearDay + 1, 3),
    w: () => String(date.getDay()),
    a: () => named({ weekday: "short" }),
    A: () => named({ weekday: "long" }),
    b: () => named({ month: "short" }),
    B: () => named({ month: "long" }),
    H: () => padded(hour),
    I: () => padded(hour % 12 || 12),
    p: () => (hour < 12 ? "AM" : "PM"),
    M: () => padded(date.getMinutes()),
    S: () => padded(date.getSeconds()),
    s: () => String(Math.floor(date.getTime() / 1000)),
    F: like("%Y-%m-%d"),
    T: like("%H:%M:%S"),
    "%": () => "%",
  };
  const known = new Map<string, string>();
  return format.replace(/%(-?)(.?)/gs, (code, unpadded: string, letter: string) => {
    const text =
      known.get(letter) ??
      fields[letter]?.() ??
      fail(`${code} is not one of %${Object.keys(fields).join(" %")}`);
    known.set(letter, text);
    return unpadded ? text.replace(/^[0 ]+(?=\d+$)/, "") : text;
  });
}

const formatDate = builtin("format?", (value, format = "%Y-%m-%d") =>
  strftime(toDate(value), asString(format)),
);

export const DATE_FILTERS = table({ date_format: formatDate, strftime: formatDate });
