import { isDeepStrictEqual } from "node:util";
import {
  type Config,
  type MachineConfig,
  machinesFromProfile,
  type Profile,
  type Provider,
} from "@spindrift/config";
import { type Diagnostic, hasErrors, isDriverError, isJsonObject, type Json, suggest } from "@spindrift/core";
import { absolute, readMachines } from "../resources/wanted/load.ts";
import { checkMachine } from "../resources/wanted/wanted.ts";
import { gate, quietly } from "../runtime/gate.ts";
import { connect } from "../runtime/providers/connect.ts";
import { type CheckedProvider, checkProvider } from "../runtime/providers/providers.ts";
import { deployContext, type Session, signalFor } from "../runtime/session.ts";
import { tidy } from "../runtime/settings/diagnostics.ts";
import { machineSettings, parseSettings, providerSettings, vocabularyOf } from "../runtime/settings/parse.ts";
import { unusableIn } from "../runtime/settings/unusable.ts";
import type { Caller } from "../salt/call/caller.ts";
import { checkDevices } from "./check-devices.ts";

export interface CheckOptions {
  readonly map?: string | undefined;
  /** Keys of the main file that the calling program reads itself. */
  readonly mainKeys?: readonly string[] | undefined;
  readonly signal?: AbortSignal | undefined;
}

export interface LoginResult {
  readonly provider: string;
  readonly driver: string;
  readonly status: "ok" | "failed" | "untried";
  readonly reason?: string | undefined;
}

export interface CheckReport {
  readonly configDir: string;
  /** In the order of the user's files. */
  readonly findings: readonly Diagnostic[];
  readonly logins: readonly LoginResult[];
}

/** What each check is given. */
interface Subject extends CheckOptions {
  readonly session: Session;
  readonly caller: Caller;
  /** By id. Those whose driver does not load are in `unloaded`, with the error. */
  readonly providers: ReadonlyMap<string, CheckedProvider>;
  readonly unloaded: ReadonlyMap<Provider, unknown>;
}

type Check = (subject: Subject) => readonly Diagnostic[] | Promise<readonly Diagnostic[]>;

/** None of these touches the network. Repeats among their findings are dropped. */
const CHECKS: readonly Check[] = [
  ({ session }) => session.config.problems,
  ({ providers }) => [...providers.values()].flatMap(({ diagnostics }) => diagnostics),
  checkDrivers,
  checkMainFile,
  checkMachines,
  ({ caller }) => checkDevices(caller),
];

/** A login may take a token, then a request. */
const REQUESTS_PER_LOGIN = 3;

/** Read from the main file by the config package, the engine or a driver, outside any schema. */
const MAIN_KEYS = `drivers providers profiles providers_config profiles_config master_config include
  default_include root_dir file_roots pillar_roots nodegroups gpg_keydir id test location query.selection
  userdata_file userdata_template renderer saltenv pillarenv fileserver_backend
  pillar_source_merging_strategy pillar_merge_lists pillar_includes_override_sls state_top failhard
  pillarenv_from_saltenv pillar_raise_on_missing top_file_merging_strategy state_top_saltenv default_top
  master_tops env_order state_auto_order jinja_env jinja_sls_env jinja_trim_blocks jinja_lstrip_blocks
  virt napalm_python napalm_workers module_dirs pki_dir proxy proxy_roster roster roster_file
  roster_pillar temporal digest_secret`.split(/\s+/);

const NO_CACHE = "No cache of machines is kept. Remove it, and read `spindrift ls --out json` instead.";
const LOG_FORMAT = "Remove it. Only log_level, log_file and log_level_logfile shape the log.";

/** Keys of salt-cloud's main file that nothing reads any longer, with what to do instead. */
const RETIRED_FROM_MAIN: ReadonlyMap<string, string> = new Map([
  ["enable_hard_maps", "--hard is refused. Use `spindrift apply MAP --stack NAME --prune`."],
  ...each("update_cachedir diff_cache_events cache_event_strip_fields cache", NO_CACHE),
  ...each("log_datefmt log_datefmt_logfile log_fmt_console log_fmt_logfile log_fmt_jid", LOG_FORMAT),
  ["log_granular_levels", LOG_FORMAT],
  ...each("log_rotate_max_bytes log_rotate_backup_count", "Remove it, and rotate log_file with logrotate."),
  ...each("user verify_env", "Remove it, and run as a user who can write to pki_dir."),
  ["bootstrap_delay", "Remove it, or wait with `preflight_cmds: [sleep SECONDS]`."],
  ["os", `Rename it to "script".`],
  ["ssh_auth", "Remove it, and log in with key_filename, password or ssh_agent."],
  ["extension_modules", `Python drivers do not run here. Name a spindrift driver under "drivers:".`],
]);

const NOT_PORTED = "Keep this provider and its profiles in a directory of their own, for salt-cloud.";

/** Salt's drivers that have no counterpart here. */
const SALT_DRIVERS: ReadonlyMap<string, string> = new Map([
  ...each(
    `aliyun clc cloudstack digitalocean digital_ocean dimensiondata gce gogrid hetzner joyent linode lxc nova
    oneandone opennebula openstack packet parallels profitbricks pyrax qingcloud scaleway softlayer
    softlayer_hw tencentcloud vagrant virtualbox vmware vultr xen`,
    NOT_PORTED,
  ),
  ["saltify", "Deploy to a host that exists with `spindrift cloud -b HOST ID key=value...`."],
  ["msazure", "Classic Azure is retired. Write `driver: azure`, with a Resource Manager login."],
  ...each("aws libcloud_aws botocore_aws", "Write `driver: ec2`."),
]);

function each(names: string, advice: string): [string, string][] {
  return names.split(/\s+/).map((name) => [name, advice]);
}

export async function check(caller: Caller, options: CheckOptions = {}): Promise<CheckReport> {
  // What other commands report as they go belongs in the result here.
  const reported: Diagnostic[] = [];
  const session: Session = { ...caller.session, report: (diagnostics) => void reported.push(...diagnostics) };
  const all = [...session.config.providers.values()];
  const providers = new Map<string, CheckedProvider>();
  const unloaded = new Map<Provider, unknown>();
  await Promise.all(
    all.map((provider) =>
      checkProvider(session, provider).then(
        (checked) => providers.set(provider.id, checked),
        (error: unknown) => unloaded.set(provider, error),
      ),
    ),
  );

  const found = await Promise.all(
    CHECKS.map((one) => one({ ...options, caller, session, providers, unloaded })),
  );
  const signal = signalFor(session, options.signal);
  const logins = await Promise.all(
    all.map(async (provider) => ({
      provider: provider.id,
      driver: provider.driver,
      ...(await tryLogin(session, providers.get(provider.id), signal)),
    })),
  );
  const findings = tidy(session.masker, [...found.flat(), ...reported]);
  return { configDir: session.config.directory, findings, logins };
}

async function tryLogin(
  session: Session,
  checked: CheckedProvider | undefined,
  signal: AbortSignal,
): Promise<Pick<LoginResult, "status" | "reason">> {
  if (!checked) return { status: "untried", reason: "its driver is not available" };
  if (hasErrors(checked.diagnostics)) return { status: "untried", reason: "its settings have errors" };
  if (!checked.driver.ping) return { status: "untried", reason: "its driver cannot test a login" };
  try {
    const { driver, client, log, limits } = await connect(session, checked.provider);
    await gate(session, quietly(log, signal), {
      doing: "Logging in",
      effect: "reads",
      timeoutMs: limits.timeoutMs * REQUESTS_PER_LOGIN,
      run: async (operation) => driver.ping?.(client, operation),
    });
    return { status: "ok" };
  } catch (error) {
    signal.throwIfAborted();
    return { status: "failed", reason: session.explain(error) };
  }
}

function checkDrivers({ session, unloaded }: Subject): Diagnostic[] {
  return Array.from(unloaded, ([{ driver, settings, at }, error]) => {
    const place = { severity: "error", key: "driver", at: settings.origin(["driver"]) ?? at } as const;
    const missing = isDriverError(error) && error.code === "driver-missing";
    const advice = missing ? SALT_DRIVERS.get(driver) : undefined;
    if (advice) return { ...place, message: `Salt's ${driver} driver is not supported`, hint: advice };
    const others = session.loader.names().filter((name) => name !== session.loader.canonical(driver));
    return { ...place, message: session.explain(error), hint: missing ? suggest(driver, others) : undefined };
  });
}

function isSdbProfile(value: Json): boolean {
  return isJsonObject(value) && typeof value.driver === "string";
}

/** The main file serves every driver, so a key is in use if any of the providers' drivers reads it. */
function checkMainFile({ session, providers, mainKeys = [] }: Subject): Diagnostic[] {
  const { main, master } = session.config;
  const checked = [...providers.values()];
  const common = [
    providerSettings,
    machineSettings,
    ...(session.deployer ? [session.deployer.settings] : []),
  ];
  const specs = checked.map(({ driver }) => driver.machines?.spec);
  const { known, retired, open } = vocabularyOf([...common, ...specs], [...MAIN_KEYS, ...mainKeys]);

  function fault(key: string): Pick<Diagnostic, "message" | "hint"> | undefined {
    if (known.has(key)) return undefined;
    const advice = RETIRED_FROM_MAIN.get(key) ?? retired.get(key);
    if (advice) return { message: `"${key}" has no effect`, hint: advice };
    const owner = checked.find(({ connectionKeys }) => connectionKeys.known.has(key))?.provider.id;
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
  return [
    ...unused,
    ...common.flatMap((schema) => parseSettings<unknown>(schema, main, { owner }).diagnostics),
  ];
}

/** Each machine of the map, and one machine from each profile that the map does not use. */
async function checkMachines(subject: Subject): Promise<Diagnostic[]> {
  const { session, map } = subject;
  const { config } = session;
  const set = map === undefined ? undefined : await readMachines(session, absolute({ map }));
  const diagnostics: Diagnostic[] = set ? [...set.problems, ...unusableIn(set)] : [];
  for (const machine of set?.machines ?? []) diagnostics.push(...(await checkOne(subject, machine)));

  const mapped = new Set(set?.machines.map(({ profile }) => profile));
  for (const profile of config.profiles.values()) {
    if (mapped.has(profile.name)) continue;
    for (const machine of machinesFromProfile(config, profile.name, ["example"]).machines) {
      const found = await checkOne(subject, machine);
      const leftToHeirs = ({ key = "" }: Diagnostic): boolean =>
        !machine.settings.origin(key.split(".")) &&
        relativesOf(config, profile).some(({ settings }) => settings.origin([key]));
      diagnostics.push(
        ...found.map((one): Diagnostic => (leftToHeirs(one) ? { ...one, severity: "warning" } : one)),
      );
    }
  }
  return diagnostics;
}

/** The profiles that `extends` links to this one: some setting of both was written in one place. */
function relativesOf({ profiles }: Config, { settings }: Profile): Profile[] {
  return [...profiles.values()].filter((other) =>
    Object.keys(settings.values).some((key) =>
      isDeepStrictEqual(settings.origin([key]), other.settings.origin([key])),
    ),
  );
}

async function checkOne({ session, providers }: Subject, machine: MachineConfig): Promise<Diagnostic[]> {
  const diagnostics: Diagnostic[] = [];
  const provider = providers.get(machine.provider.id);
  const { name, deploy, values } = await checkMachine(session, machine, provider, diagnostics);
  if (!provider || !deploy || !session.deployer) return diagnostics;
  const faulty = new Set(diagnostics.filter(({ severity }) => severity === "error").map(({ key }) => key));
  const findings = await session.deployer.check(deployContext(session, name), { name, settings: values });
  const placed = findings
    .filter(({ key }) => !faulty.has(key))
    .map((finding) => ({
      ...finding,
      at: (finding.key && machine.settings.origin(finding.key.split("."))) || machine.at,
    }));
  return [...diagnostics, ...placed];
}
