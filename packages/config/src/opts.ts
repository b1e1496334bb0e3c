// Salt's `opts`: the user's files, over those of Salt's defaults that templates read.
import { hostname } from "node:os";
import { join } from "node:path";
import { type JsonObject, overlay } from "@spindrift/core";
import type { Globals } from "./paths.ts";
import type { Config } from "./types.ts";

/** `own` is what is particular to the template or target. Its `__role` chooses between a master's defaults and a minion's. */
export function saltOpts(globals: Globals, own: JsonObject = {}): JsonObject {
  const { directory, env, main, master } = globals;
  if (globals.firstRelease) return overlay(master.values, main.values, { config_dir: directory });
  const role = own.__role === "minion" ? "minion" : "master";
  const written = main.values.root_dir ?? master.values.root_dir;
  const root = typeof written === "string" ? written : "/";
  const cachedir = join(root, "var/cache/salt", role);
  const usual = {
    __cli: "salt-cloud",
    __role: role,
    id: `${hostname()}_master`,
    test: false,
    saltenv: null,
    pillarenv: null,
    renderer: "jinja|yaml",
    file_client: "local",
    file_roots: { base: ["/srv/salt"] },
    pillar_roots: { base: ["/srv/pillar"] },
    state_top: "top.sls",
    nodegroups: {},
    hash_type: "sha256",
    transport: "zeromq",
    log_level: "warning",
    user: env.USER ?? "root",
    root_dir: root,
    conf_file: join(directory, own.__cli ? "master" : "cloud"),
    cachedir,
    extension_modules: join(cachedir, "extmods"),
    pki_dir: join(root, "etc/salt/pki", role),
    sock_dir: join(root, "var/run/salt", role),
    ...(role === "minion" ? { master: "salt", master_port: 4506 } : { publish_port: 4505, ret_port: 4506 }),
  };
  return overlay(usual, master.values, main.values, { config_dir: directory }, own);
}

/** What salt-cloud adds for a map. User data and deploy scripts go to a machine, and get no provider's settings. */
export function cloudOpts(
  { providers, profiles }: Partial<Pick<Config, "providers" | "profiles">>,
  variables: JsonObject,
): JsonObject {
  if (!providers?.size || !profiles || variables.sls !== "") return {};
  const aliases = new Map<string, JsonObject>();
  for (const { alias, driver, settings } of providers.values())
    aliases.set(alias, { ...aliases.get(alias), [driver]: settings.values });
  const named = Array.from(profiles.values(), ({ name, provider, settings }) => [
    name,
    overlay(settings.values, { profile: name, provider: `${provider.alias}:${provider.driver}` }),
  ]);
  return { providers: Object.fromEntries(aliases), profiles: Object.fromEntries(named) };
}
