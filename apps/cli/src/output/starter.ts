import { dumpYaml } from "@spindrift/config";
import type { Json } from "@spindrift/core";
import type { DriverManual, SettingInfo } from "@spindrift/engine";
import { settingHelp } from "./manual.ts";
import { wrapWords } from "./style.ts";

const WIDTH = 96;
/** More names than this under one help text are listed, and get no line each. */
const SPELLED_OUT = 4;

interface StarterFile {
  /** Within the config directory. */
  readonly path: string;
  readonly text: string;
  /** The keys that are left for the user to fill in. */
  readonly blanks: readonly string[];
}

export interface Starter {
  readonly files: readonly StarterFile[];
  /** Those that it defines, which must not exist yet. */
  readonly provider?: string | undefined;
  readonly profile?: string | undefined;
  /** Keys of the main or master file that would clash with it. */
  readonly clashes: readonly string[];
  /** The arguments of the command to try once it is filled in. */
  readonly next: (inDirectory: (path: string) => string) => readonly string[];
}

const flow = (value: Json): string => dumpYaml(value, { flow: true }).trimEnd();
const isBlank = ({ required, example, retired }: SettingInfo): boolean =>
  !retired && (required || example !== undefined);

export function starterFor({ name, proxytype, settings, schemas }: DriverManual): Starter {
  const stem = name.replace(/[^\w-]/g, "_");
  const schemaPath = (kind: string): string => `schemas/${stem}.${kind}.json`;
  const schemaFiles = Object.entries(schemas).map(([kind, schema]) => ({
    path: schemaPath(kind),
    text: `${JSON.stringify(schema)}\n`,
    blanks: [],
  }));

  function file(
    path: string,
    lines: readonly string[],
    kind?: string,
    keys: readonly SettingInfo[] = [],
  ): StarterFile {
    const modeline = kind
      ? [`# yaml-language-server: $schema=${path.includes("/") ? ".." : "."}/${schemaPath(kind)}`]
      : [];
    const blanks = keys.filter(isBlank).flatMap(({ names }) => names);
    return { path, text: `${[...modeline, ...lines, ...settingLines(keys)].join("\n")}\n`, blanks };
  }

  if (proxytype) {
    const device = ["# How to reach the device whose id is device1.", "proxy:", `  proxytype: ${proxytype}`];
    return {
      files: [
        file("cloud.conf.d/pillar.conf", [
          "# Where the devices are described.",
          "pillar_roots:",
          "  base: [pillar]",
        ]),
        file("pillar/top.sls", [
          "# Each device's id, with the files that make up its pillar.",
          "base:",
          "  device1:",
          "    - device1",
        ]),
        file("pillar/device1.sls", device, "pillar", without(settings.provider, ["proxytype"])),
        ...schemaFiles,
      ],
      clashes: ["pillar_roots"],
      next: () => ["call", "device1", "test.ping"],
    };
  }

  // What every profile must say is asked for there, and only there.
  const inProfiles = settings.machine.filter(({ required }) => required).flatMap(({ names }) => names);
  const provider = file(
    `cloud.providers.d/${stem}.conf`,
    ["# A provider is one account, cluster or host.", `${stem}:`, `  driver: ${flow(name)}`],
    "providers",
    without(settings.provider, inProfiles),
  );
  const clashes = ["providers", "providers_config", "profiles_config"];
  if (!schemas.profiles) {
    return {
      files: [provider, ...schemaFiles],
      provider: stem,
      clashes,
      next: () => ["call", stem, "test.ping"],
    };
  }
  const profile = `${stem}-base`;
  const profileLines = [
    "# A profile is one kind of machine.",
    `${profile}:`,
    `  provider: ${stem}`,
    "",
    "  # To have Salt installed, make this True and set ssh_username, key_filename and minion.",
    "  deploy: False",
  ];
  const mapLines = [
    "# A map names the machines to have, under their profiles. Each may replace any of its profile's settings.",
    `${profile}:`,
    "  - web1",
    "  # - web2:",
    "  #     requires: [web1]",
  ];
  return {
    files: [
      provider,
      file(`cloud.profiles.d/${stem}.conf`, profileLines, "profiles", without(settings.machine, ["deploy"])),
      file(`${stem}.map`, mapLines, "map"),
      ...schemaFiles,
    ],
    provider: stem,
    profile,
    clashes,
    next: (inDirectory) => ["plan", inDirectory(`${stem}.map`)],
  };
}

function without(settings: readonly SettingInfo[], dropped: readonly string[]): SettingInfo[] {
  return settings.filter(({ names }) => !names.some((name) => dropped.includes(name)));
}

function settingLines(settings: readonly SettingInfo[]): string[] {
  const comment = (text: string): string[] => wrapWords(text, WIDTH).map((line) => `  # ${line}`);
  const lines = (setting: SettingInfo): string[] => {
    const { names, default: fallback } = setting;
    const help = settingHelp(setting);
    if (names.length > SPELLED_OUT) return ["", ...comment(`${help}: ${names.join(", ")}`)];
    const value = fallback === undefined ? "" : ` ${flow(fallback)}`;
    const keys = names.map((name) => name.replace(/\.\..*/, ""));
    return [
      "",
      ...comment(help),
      ...keys.map((key) => (isBlank(setting) ? `  ${key}:` : `  #${key}:${value}`)),
    ];
  };
  const blank = settings.filter(isBlank);
  const optional = settings.filter((setting) => !setting.retired && !isBlank(setting));
  return [
    ...(blank.length > 0 ? ["", "  ## Fill these in.", ...blank.flatMap(lines)] : []),
    ...(optional.length > 0
      ? ["", "  ## The rest are optional. A value that is shown is the default.", ...optional.flatMap(lines)]
      : []),
  ];
}
