// The settings in AWS's own config and credentials files.
import { existsSync } from "node:fs";
import { type DriverContext, readText } from "@spindrift/core";
import { fatal } from "./errors.ts";

/** A nested key is spelt `ec2.endpoint_url`. */
type Section = ReadonlyMap<string, string>;

interface SharedConfig {
  readonly profile: Section;
  /** The `services` section that the profile names. */
  readonly services: Section;
}

export function sharedFiles({ env, resolvePath }: DriverContext): { config: string; credentials: string } {
  return {
    config: resolvePath(env.AWS_CONFIG_FILE || "~/.aws/config"),
    credentials: resolvePath(env.AWS_SHARED_CREDENTIALS_FILE || "~/.aws/credentials"),
  };
}

export function profileName(given: string | undefined, { env }: DriverContext): string {
  return given ?? (env.AWS_PROFILE || env.AWS_DEFAULT_PROFILE || "default");
}

/** The SDK's reader takes a file that it cannot read for an empty one, which would choose another region. */
function sectionsOf(file: string): Map<string, Section> {
  const sections = new Map<string, Map<string, string>>();
  let section = new Map<string, string>();
  let parent: { key: string; indent: number } | undefined;
  for (const line of existsSync(file) ? readText(file).split("\n") : []) {
    const content = line.replace(/(^|\s)[#;].*/, "").trim();
    const title = /^\[(.*)\]$/.exec(content)?.[1]?.trim().replace(/\s+/, " ").replace(/["']/g, "");
    const [, name, value = ""] = /^([\w-]+)\s*[=:]\s*(.*)$/.exec(content) ?? [];
    if (title !== undefined) {
      section = sections.get(title) ?? new Map();
      sections.set(title, section);
      parent = undefined;
    } else if (name) {
      const [key, indent] = [name.toLowerCase(), line.search(/\S/)];
      if (parent && indent > parent.indent) section.set(`${parent.key}.${key}`, value);
      else {
        section.set(key, value);
        parent = value ? undefined : { key, indent };
      }
    }
  }
  return sections;
}

export function readSharedConfig(name: string, context: DriverContext): SharedConfig {
  const files = sharedFiles(context);
  const config = sectionsOf(files.config);
  const profile = new Map(
    [
      name === "default" ? config.get(name) : undefined,
      config.get(`profile ${name}`),
      sectionsOf(files.credentials).get(name),
    ].flatMap((section) => [...(section ?? [])]),
  );
  const named = profile.get("services");
  const services = named ? config.get(`services ${named}`) : new Map();
  if (services) return { profile, services };
  throw fatal(
    `The AWS profile "${name}" names the services "${named}"`,
    `${files.config} has no such section. Add [services ${named}], or remove the name.`,
  );
}
