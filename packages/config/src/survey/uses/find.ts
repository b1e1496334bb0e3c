// Finds where a Salt site uses the cloud. What becomes of each use is for the engine to say.
import { basename } from "node:path";
import type { Globals } from "../../paths.ts";
import { itemsOf, mapping } from "../../tree.ts";
import { callsIn, spells, splitTemplate } from "../code.ts";
import { entriesOf, outline } from "../outline.ts";
import type { Site } from "../site.ts";
import type { SiteFile } from "../walk.ts";
import { type CloudUse, type Found, inCall, inCommand } from "./calls.ts";
import { inPython } from "./python.ts";
import { inPillar, inSettings, inStates } from "./yaml.ts";

const PROSE = /\.(md|rst|adoc|log|example)$|^(README|CHANGELOG|LICENSE)/i;

export function findCloudUses(globals: Globals, site: Site): CloudUse[] {
  const uses = new Map<string, CloudUse>();
  function add(file: string, found: readonly Found[]): void {
    for (const { line, ...use } of found) {
      const key = JSON.stringify([file, line, use.kind, use.name]);
      uses.set(key, { ...uses.get(key), ...use, at: { file, line } });
    }
  }

  for (const [key, node] of globals.master.tree.entries) {
    // Each file of master.d may add to a list or a mapping.
    const parts =
      node.kind === "mapping" ? [...node.entries].map((one) => mapping(one[1].at, [one])) : itemsOf(node);
    for (const part of parts)
      add(part.at.file, inSettings(entriesOf(mapping(part.at, [[key, part]])), ["master"]));
  }
  for (const each of site.files) {
    if (PROSE.test(basename(each.file))) continue;
    const own = /(?:^|\/)_?(?:(clouds)\/[^_/][^/]*|(?:modules|runners|states|roster)\/cloud)\.py$/.exec(
      each.path,
    );
    if (own && (each.role === "code" || each.path.startsWith("_")))
      add(each.file, [{ kind: "module", name: own[1] ? "driver" : "cloud", line: 1 }]);
    const source = site.read(each.file);
    try {
      if (/cloud/i.test(source)) add(each.file, inFile(each, source));
    } catch (error) {
      // Megabytes in one quoted text exhaust the stack of a regular expression.
      if (!(error instanceof RangeError)) throw error;
      site.note({ at: { file: each.file }, reason: "it holds a text that is too long to search" });
    }
  }
  return [...uses.values()].sort(
    (a, b) => a.at.file.localeCompare(b.at.file) || (a.at.line ?? 0) - (b.at.line ?? 0),
  );
}

function inFile({ role, path }: SiteFile, source: string): Found[] {
  const shebang = /^#!.*/.exec(source)?.[0] ?? "";
  if (path.endsWith(".py") || /^#!\s*(py|.*python)/.test(shebang)) return inPython(source, path);
  const isPlain = /^#!\s*(yaml|json)(\s*\|\s*gpg)?\s*$/.test(shebang);
  const { text, tokens } = isPlain ? { text: source, tokens: [] } : splitTemplate(source);
  // A reactor's Jinja runs on the master, but `salt` holds execution functions there too.
  const found = callsIn(tokens, ["salt"]).flatMap(({ name, line, args }) =>
    inCall("function", name, line, args),
  );
  // A command line may be put together in a variable first.
  tokens.forEach(({ kind, text: value, line }, index) => {
    const isAssigned =
      kind === "string" && spells(tokens, index - 3, "set") && spells(tokens, index - 1, "=");
    if (isAssigned && /\s/.test(value)) found.push(...inCommand({ line, value, children: [] }));
  });
  const isScript =
    /^#!.*\b(ba|da|z|k)?sh\b/.test(shebang) ||
    /\.(sh|bash|service|cron)(\.\w+)?$|cron(\.\w+|tab)\//.test(path);
  if (isScript && !path.endsWith(".sls"))
    return [...found, ...inCommand({ line: 1, value: text, children: [] })];

  const top = outline(text);
  const minion = role === "pillar" || /(^|\/)minion[^/]*(\/[^/]*)?$/.test(path);
  found.push(...inSettings(top, minion ? [] : ["master"]));
  if (role === "pillar") return [...found, ...inPillar(top)];
  const mayHoldStates = role === "reactor" || /\.(sls|jinja2?|j2|ya?ml)$/.test(path);
  return mayHoldStates && basename(path) !== "top.sls" ? [...found, ...inStates(top)] : found;
}
