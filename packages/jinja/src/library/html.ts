// jinja2's filters for web pages.
import { fail } from "../errors.ts";
import { join } from "../limits.ts";
import { str } from "../python/print.ts";
import { type Builtin, builtin, table } from "../python/signature.ts";
import { substring } from "../python/strings.ts";
import {
  asDict,
  asIndex,
  asString,
  iterate,
  length,
  type Task,
  truthy,
  Undefined,
  type Value,
  wait,
} from "../python/values.ts";
import type { Watchdog } from "./watchdog.ts";

const ENTITIES: Readonly<Record<string, string>> = {
  "&": "amp",
  "<": "lt",
  ">": "gt",
  '"': "#34",
  "'": "#39",
};
const LABEL = "[\\p{L}\\p{N}_%-]";
const HOSTS = [
  `(https?://|www\\.)(${LABEL}+\\.)*([a-z]{2,63}|xn--[\\w%]{2,59})`,
  `(${LABEL}{2,63}\\.)+(com|net|int|edu|gov|org|info|mil)`,
  "https?://(\\d{1,3}(\\.\\d{1,3}){3}|\\[([\\da-f]{0,4}:){2}([\\da-f]{0,4}:?){1,6}\\])",
];
const WEB_ADDRESS = new RegExp(`^(${HOSTS.join("|")})(:\\d{1,5})?([/?#]\\S*)?$`, "iu");
const MAIL_ADDRESS = /^(?:mailto:(\S+@\w[\w.-]*\.\w+)|(?!www\.|@)([^\s:]+@\w[\w.-]*\.\w+))$/;

function escapeHtml(value: Value): string {
  return str(value).replace(/[&<>"']/g, (found) => `&${ENTITIES[found]};`);
}

/** A word without the punctuation around it, except for closing brackets that it has opened. */
function peel(word: string): [head: string, core: string, tail: string] {
  let [, head = "", core = "", tail = ""] = /^((?:\(|&lt;)*)(.*?)((?:[).,]|&gt;)*)$/s.exec(word) ?? [];
  for (const [open, close] of [
    ["(", ")"],
    ["&lt;", "&gt;"],
  ] as const) {
    const opened = core.split(open).length - 1;
    if (opened < core.split(close).length) continue;
    for (let left = opened; left > 0 && tail.includes(close); left--) {
      const end = tail.indexOf(close) + close.length;
      [core, tail] = [core + tail.slice(0, end), tail.slice(end)];
    }
  }
  return [head, core, tail];
}

function urlize(
  value: Value,
  limit: Value = null,
  noFollow: Value = false,
  target: Value = null,
  relation: Value = null,
  extraSchemes: Value = null,
): string {
  const schemes = iterate(extraSchemes ?? []).map(asString);
  for (const scheme of schemes)
    if (!/^[\w.+-]{2,}:\/{0,2}$/.test(scheme)) fail(`'${scheme}' is not a scheme`);
  const relations = `noopener ${truthy(noFollow) ? "nofollow" : ""} ${str(relation ?? "")}`.match(/\S+/g);
  const rel = escapeHtml([...new Set(relations)].sort().join(" "));
  const attributes = ` rel="${rel}"${truthy(target) ? ` target="${escapeHtml(target)}"` : ""}`;

  function link(text: string): string {
    if (WEB_ADDRESS.test(text)) {
      const shown =
        limit !== null && length(text) > asIndex(limit) ? `${substring(text, 0, asIndex(limit))}...` : text;
      return `<a href="${/^https?:\/\//.test(text) ? "" : "https://"}${text}"${attributes}>${shown}</a>`;
    }
    const [, prefixed, mail = prefixed] = MAIL_ADDRESS.exec(text) ?? [];
    if (mail) return `<a href="mailto:${mail}">${mail}</a>`;
    const isKnown = schemes.some((scheme) => text !== scheme && text.startsWith(scheme));
    return isKnown ? `<a href="${text}"${attributes}>${text}</a>` : text;
  }

  return join(escapeHtml(value).split(/(\s+)/), "", (word) => {
    const [head, core, tail] = peel(word);
    return head + link(core) + tail;
  });
}

function xmlAttributes(value: Value, space: Value = true): string {
  const present = asDict(value)
    .entries()
    .filter(([, item]) => item !== null && !(item instanceof Undefined));
  const text = join(present, " ", ([key, item]) =>
    /[\s/>=]/.test(asString(key))
      ? fail(`'${key}' is not an attribute name`)
      : `${escapeHtml(key)}="${escapeHtml(item)}"`,
  );
  return text && truthy(space) ? ` ${text}` : text;
}

export function htmlFilters(bounded: Watchdog): ReadonlyMap<string, Builtin> {
  return table({
    e: builtin("", escapeHtml),
    escape: builtin("", escapeHtml),
    forceescape: builtin("", escapeHtml),
    urlize: builtin("trim_url_limit? nofollow? target? rel? extra_schemes?", (value, ...options) =>
      bounded("the text has words that are too long", () => urlize(value, ...options)),
    ),
    xmlattr: builtin("autospace?", xmlAttributes),
  });
}

export function* stripTags(value: Value): Task<Value> {
  const { decodeHTML } = yield* wait(import("entities/decode"));
  // A tag or comment that is never closed stays, with all that follows it.
  const bare = str(value).replace(/<!--.*?-->|<(?!!--)[^>]*>|(<.*)/gs, "$1");
  return decodeHTML(bare.trim().replace(/\s+/g, " "));
}
