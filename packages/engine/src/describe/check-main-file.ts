import { type Diagnostic, isJsonObject, type Json, suggest } from "@spindrift/core";
import type { CheckedProvider } from "../runtime/providers/connection.ts";
import type { Session } from "../runtime/session.ts";
import { machineSettings, providerSettings } from "../runtime/settings/common.ts";
import { keySetOf } from "../runtime/settings/key-set.ts";
import { parseSettings } from "../runtime/settings/parse.ts";

/** Read from the main file by the config package or the engine, outside any schema. */
const MAIN_KEYS =
  `drivers ignore_providers providers profiles providers_config profiles_config master_config include
  default_include root_dir file_roots pillar_roots nodegroups gpg_keydir id test location query.selection
  userdata_file userdata_template renderer saltenv pillarenv fileserver_backend
  pillar_source_merging_strategy pillar_merge_lists pillar_includes_override_sls state_top failhard
  pillarenv_from_saltenv pillar_raise_on_missing top_file_merging_strategy state_top_saltenv default_top
  master_tops env_order state_auto_order jinja_env jinja_sls_env jinja_trim_blocks jinja_lstrip_blocks
  module_dirs pki_dir proxy proxy_roster roster roster_file
  roster_pillar temporal digest_secret worker_commands ext_pillar ext_pillar_first exclude_ext_pillar
  pillar_dirs utils_dirs git_timeout`.split(/\s+/);

const LOG_FORMAT = "Remove it. Only log_level, log_file and log_level_logfile shape the log.";

/** Keys of salt-cloud's main file that nothing reads any longer, with what to do instead. */
const RETIRED_FROM_MAIN: ReadonlyMap<string, string> = new Map([
  ["enable_hard_maps", "--hard is refused. Use `spindrift apply MAP --stack NAME --prune`."],
  ["cache", "No cache of machines is kept. Remove it, and read `spindrift ls --out json` instead."],
  ...each("log_datefmt log_datefmt_logfile log_fmt_console log_fmt_logfile log_fmt_jid", LOG_FORMAT),
  ["log_granular_levels", LOG_FORMAT],
  ...each("log_rotate_max_bytes log_rotate_backup_count", "Remove it, and rotate log_file with logrotate."),
  ...each("user verify_env", "Remove it, and run as a user who can write to pki_dir."),
  ["bootstrap_delay", "Remove it, or wait with `preflight_cmds: [sleep SECONDS]`."],
  ["os", `Rename it to "script".`],
  ["ssh_auth", "Remove it, and log in with key_filename, password or ssh_agent."],
  ["extension_modules", `Python drivers do not run here. Name a spindrift driver under "drivers:".`],
]);

function each(names: string, advice: string): [string, string][] {
  return names.split(/\s+/).map((name) => [name, advice]);
}

function isSdbProfile(value: Json): boolean {
  return isJsonObject(value) && typeof value.driver === "string";
}

/** The main file serves every driver, so a key is in use if any of the providers' drivers reads it. */
export async function checkMainFile(
  session: Session,
  checked: readonly CheckedProvider[],
  mainKeys: readonly string[] = [],
): Promise<Diagnostic[]> {
  const { main, master } = session.config;
  // A driver that serves only devices has no provider. One that does not load reads nothing.
  const drivers = await Promise.allSettled(session.loader.names().map(session.loader.load));
  const options = [
    ...drivers.flatMap((one) => (one.status === "fulfilled" ? one.value : [])),
    ...checked.map(({ driver }) => driver),
  ].flatMap(({ options = [] }) => options);
  const deploy = session.deployer ? [session.deployer.settings] : [];
  const common = [providerSettings, machineSettings, ...deploy];
  const specs = checked.flatMap(({ driver }) =>
    [driver.machines, ...Object.values(driver.kinds ?? {})].map((kind) => kind?.spec),
  );
  const { known, retired, open } = keySetOf([...common, ...specs], [...MAIN_KEYS, ...mainKeys, ...options]);

  function fault(key: string): Pick<Diagnostic, "message" | "hint"> | undefined {
    if (known.has(key) || /^(gitfs|git_pillar)_/.test(key)) return undefined;
    const advice = RETIRED_FROM_MAIN.get(key) ?? retired.get(key);
    if (advice) return { message: `"${key}" has no effect`, hint: advice };
    const owner = checked.find(({ keys }) => keys.connectionKeys.known.has(key))?.provider.id;
    if (owner) return { message: `"${key}" is read only from a provider`, hint: `Move it to "${owner}".` };
    if (open) return undefined;
    const hint = suggest(key, known) ?? "Remove it, unless one of your templates reads it from opts.";
    return { message: `"${key}" is not a setting of the main file or of any driver in use`, hint };
  }

  const unused = Object.entries(main.values).flatMap(([key, value]): Diagnostic[] => {
    // What is inherited from the master file is Salt's own.
    const isOwn = main.origin([key])?.file !== master.origin([key])?.file;
    const found = isOwn && !isSdbProfile(value) ? fault(key) : undefined;
    return found ? [{ severity: "warning", key, at: main.origin([key]), ...found }] : [];
  });
  const owner = "the main file";
  const mistakes = common.flatMap((schema) => parseSettings<unknown>(schema, main, { owner }).diagnostics);
  return [...unused, ...mistakes];
}
