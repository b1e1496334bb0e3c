import type { SettingInfo } from "@spindrift/engine";

/** A Markdown table of the settings that have an effect. */
export function settingsTable(settings: readonly SettingInfo[]): string {
  const rows = settings
    .filter(({ retired }) => !retired)
    .map((setting) => [setting.names.map(code).join(", "), defaultOf(setting), meaning(setting)]);
  const line = (cells: readonly string[]): string =>
    `|${cells.map((cell) => (cell ? ` ${cell.replaceAll("|", "\\|")} ` : " ")).join("|")}|`;
  return [line(["Key", "Default", "Meaning"]), "|---|---|---|", ...rows.map(line)].join("\n");
}

/** The settings from the first of `FIRST..LAST` to the last. */
export function slice(settings: readonly SettingInfo[], range: string): readonly SettingInfo[] {
  const [first, last] = range.split("..").map((key) => {
    const index = settings.findIndex(({ names }) => names.includes(key));
    if (index < 0) throw new Error(`There is no setting "${key}"`);
    return index;
  });
  return settings.slice(first, (last ?? settings.length) + 1);
}

function code(value: unknown): string {
  return `\`${typeof value === "string" ? value : JSON.stringify(value)}\``;
}

function defaultOf({ required, default: fallback }: SettingInfo): string {
  if (required) return "required";
  return fallback === undefined ? "" : code(fallback);
}

function meaning({ help, choices = [] }: SettingInfo): string {
  const unnamed = choices.some((choice) => !help.includes(String(choice)));
  return unnamed ? `${help}. One of ${choices.map(code).join(", ")}` : help;
}
