import { fail } from "../errors.ts";
import { str } from "../python/print.ts";
import { builtin, table } from "../python/signature.ts";
import { asString, defined, type Value } from "../python/values.ts";

const DAY_MS = 86_400_000;

/** Salt also guesses at free text such as "next Tuesday", if timelib is installed. */
function toDate(value: Value): Date {
  if (defined(value) === null) return new Date();
  const text = str(value);
  const [, day, time = "00:00"] = /^(\d{4}[-/]\d\d[-/]\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?))?$/.exec(text) ?? [];
  const seconds = /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : Number.NaN;
  const date = new Date(day ? `${day.replaceAll("/", "-")}T${time}` : seconds * 1000);
  return Number.isNaN(date.getTime())
    ? fail("expected None, seconds since 1970, or YYYY-MM-DD HH:MM:SS")
    : date;
}

/** In local time and in English, as in Python. */
function strftime(date: Date, format: string): string {
  const padded = (number: number, width = 2): string => String(number).padStart(width, "0");
  const named = (options: Intl.DateTimeFormatOptions): string => date.toLocaleString("en-US", options);
  const [year, month, day, hour] = [date.getFullYear(), date.getMonth(), date.getDate(), date.getHours()];
  const fields: Readonly<Record<string, () => string>> = {
    Y: () => String(year),
    y: () => padded(year % 100),
    m: () => padded(month + 1),
    d: () => padded(day),
    j: () => padded((Date.UTC(year, month, day) - Date.UTC(year, 0, 0)) / DAY_MS, 3),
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
    F: () => strftime(date, "%Y-%m-%d"),
    T: () => strftime(date, "%H:%M:%S"),
    "%": () => "%",
  };
  const known = new Map<string, string>();
  return format.replace(/%(.?)/gs, (code, letter: string) => {
    const text =
      known.get(letter) ??
      fields[letter]?.() ??
      fail(`${code} is not one of %${Object.keys(fields).join(" %")}`);
    known.set(letter, text);
    return text;
  });
}

const formatDate = builtin("format?", (value, format = "%Y-%m-%d") =>
  strftime(toDate(value), asString(format)),
);

export const DATE_FILTERS = table({ date_format: formatDate, strftime: formatDate });
