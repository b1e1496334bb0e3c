// The main file and Salt's master file, which define the sdb profiles and may use them too.
import { merge } from "./merge.ts";
import type { Globals } from "./paths.ts";
import type { Report } from "./report.ts";
import { isUnread } from "./sdb/address.ts";
import { resolveSdb } from "./sdb/resolve.ts";
import { createSdb, isRemoteProfile, type Sdb } from "./sdb/sdb.ts";
import { settingsAt } from "./settings.ts";
import { child, given, type Mapping, mapping, textsOf, without } from "./tree.ts";
import { faultsIn } from "./unusable.ts";

const words = (text: string): ReadonlySet<string> => new Set(text.split(/\s+/));

/**
 * salt-cloud lays its own defaults and the main file over the master's, and looks for these in the result. Its defaults
 * hide the master's `script`, `keysize` and `start_action`. `protect` is ours.
 */
const FROM_MASTER = words(`block_device_mappings deploy deploy_command
  display_ssh_output enable_cloud_grains file_map file_transport filter_events force_minion_config grains inline_script
  keep_tmp known_hosts_file location make_master make_minion map master master_finger master_sign_pub_file minion
  parallel password pool_size preflight_cmds protect query.selection resource_group script_args script_env
  show_deploy_args ssh_agent ssh_connect_timeout ssh_host ssh_password ssh_port ssh_username sudo
  sudo_password sync_after_install tmp_dir tty use_sftp userdata_template volumes wait_for_ip_interval
  wait_for_ip_interval_multiplier wait_for_ip_timeout wait_for_passwd_maxtries wait_for_passwd_timeout
  wait_for_spot_interval wait_for_spot_interval_multiplier wait_for_spot_max_failures wait_for_spot_timeout`);

/** These steer a whole run from either file, so no command can do without one. */
const STEERING =
  words(`test protect id root_dir pki_dir sock_dir cachedir hash_type file_roots pillar_roots nodegroups
  gpg_keydir renderer saltenv pillarenv state_top failhard module_dirs roster proxy_roster roster_file roster_pillar
  napalm_python napalm_workers location`);

/** These do so only from the main file. */
const STEERING_IN_MAIN =
  words(`drivers providers_config profiles_config master_config concurrency allow_partial timeout
  digest_secret map log_file output_file`);

const topOf = (key: string): string => key.split(".")[0] ?? "";

/** Machines inherit the main file, and none is to be handed the login to Vault. */
function withVaultInMaster(main: Mapping, master: Mapping): { main: Mapping; master: Mapping } {
  const vault = given(main, "vault");
  if (!vault || !child(vault, "auth")) return { main, master };
  return { main: without(main, "vault"), master: mapping(master.at, [...master.entries, ["vault", vault]]) };
}

/** Under any other top-level key, an address stays as it is if it would take a connection or a command. */
function resolveSome(tree: Mapping, sdb: Sdb, isWanted: (key: string) => boolean): Promise<Mapping> {
  const get: Sdb["get"] = async (address, asking = {}) => {
    if (isWanted(topOf(asking.key ?? ""))) return sdb.get(address, asking);
    const found = sdb.peek(address, asking);
    return faultsIn(textsOf(found)).some(isUnread) ? { kind: "scalar", at: found.at, value: address } : found;
  };
  return resolveSdb(tree, { ...sdb, get });
}

export async function resolveGlobals(raw: Globals, report: Report): Promise<Globals> {
  const sdb = createSdb(raw);
  const written = withVaultInMaster(raw.main.tree, raw.master.tree);
  const isRead = (key: string): boolean =>
    (FROM_MASTER.has(key) || STEERING.has(key) || key === "query") && !given(written.main, key);
  // A store's own settings wait until it is used.
  const stores = new Set(
    [...written.main.entries].flatMap(([key, node]) => (isRemoteProfile(node) ? key : [])),
  );
  const [own, master] = await Promise.all([
    resolveSome(written.main, sdb, (key) => !stores.has(key)),
    resolveSome(written.master, sdb, isRead),
  ]);
  const inherited = [...master.entries].filter(([key]) => FROM_MASTER.has(key));
  const main = merge(mapping(own.at, inherited), own, { depth: 1 });

  report.survey(main, (key) => {
    // These are met again as providers.
    if (topOf(key) === "providers") return "unreported";
    // What reads from the store is told.
    if (stores.has(topOf(key))) return "unreported";
    return STEERING.has(topOf(key)) || STEERING_IN_MAIN.has(topOf(key)) ? "all" : "readers";
  });
  // The rest of the master file is Salt's business, and may well use sdb backends that we lack.
  report.survey(master, (key) =>
    STEERING.has(topOf(key)) && !main.entries.has(topOf(key)) ? "all" : "unreported",
  );
  return { ...raw, main: settingsAt("main", main), master: settingsAt("master", master) };
}
