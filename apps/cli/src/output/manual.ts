import type { Json } from "@spindrift/core";
import type { DriverManual, FunctionInfo, SettingInfo } from "@spindrift/engine";
import { type Paint, printable, wrapWords } from "./style.ts";

const INDENT = 2;
const HELP_COLUMN = 30;

type Entry = readonly [term: string, help: string];

export function manualText(paint: Paint, manual: DriverManual, width: number): string {
  const { name, proxytype, settings, functions, actions } = manual;
  const retired = [...settings.provider, ...settings.machine].filter((setting) => setting.retired);
  const sections: [string, Entry[]][] = [
    [
      proxytype ? "Device settings, under `proxy` in its pillar" : "Provider settings",
      settingEntries(settings.provider),
    ],
    ["Machine settings, in a provider, profile or map", settingEntries(settings.machine)],
    ...Object.entries(settings.kinds ?? {}).map(([kind, own]): [string, Entry[]] => [
      `Settings of a profile with \`kind: ${kind}\``,
      settingEntries(own),
    ]),
    [
      "Salt's settings that have no effect or are refused",
      retired.map(({ names, help }) => [names.join(", "), help]),
    ],
    ["Functions", functions.filter(({ kind }) => kind === "function").map(callEntry)],
    ["Actions, for `spindrift cloud -a`", actions.map(callEntry)],
    ["States", functions.filter(({ kind }) => kind === "state").map(callEntry)],
  ];
  return [
    ...sections
      .filter(([, entries]) => entries.length > 0)
      .map(([title, entries]) =>
        [paint("bold", title), ...entries.flatMap((entry) => entryLines(paint, entry, width))].join("\n"),
      ),
    paint("dim", `\`spindrift init ${name}\` writes a configuration to start from.`),
  ].join("\n\n");
}

/** The help, and whichever of the setting's facts the help does not give. */
export function settingHelp({ help, required, choices = [], example }: SettingInfo): string {
  const unnamed = choices.some((choice) => !help.includes(String(choice)));
  return [
    required && "Required",
    help,
    unnamed && `One of ${choices.join(", ")}`,
    example !== undefined && !help.includes(plainText(example)) && `For example, ${plainText(example)}`,
  ]
    .filter(Boolean)
    .join(". ");
}

function plainText(value: Json): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

function settingEntries(settings: readonly SettingInfo[]): Entry[] {
  return settings
    .filter(({ retired }) => !retired)
    .map((setting) => {
      const fallback = setting.default !== undefined && `Default ${plainText(setting.default)}`;
      return [setting.names.join(", "), [settingHelp(setting), fallback].filter(Boolean).join(". ")];
    });
}

function callEntry({ name, doc, args }: FunctionInfo): Entry {
  const summary = (doc.split("\n")[0] ?? "").replace(/\.$/, "");
  return [name, args.length > 0 ? `${summary}. Takes ${args.map((arg) => arg.name).join(", ")}` : summary];
}

function entryLines(paint: Paint, [term, help]: Entry, width: number): string[] {
  const terms = wrapWords(printable(term), width - INDENT).map((line) => " ".repeat(INDENT) + line);
  const lines = wrapWords(printable(help), Math.max(20, width - HELP_COLUMN));
  const [only = ""] = terms;
  const beside = terms.length === 1 && only.length < HELP_COLUMN - 1 ? lines.shift() : undefined;
  return [
    ...terms.map(
      (line) => paint("cyan", line) + (beside ? " ".repeat(HELP_COLUMN - line.length) + beside : ""),
    ),
    ...lines.map((line) => " ".repeat(HELP_COLUMN) + line),
  ];
}
