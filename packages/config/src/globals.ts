// The main file and Salt's master file, which define the sdb profiles and may use them too.
import { merge } from "./merge.ts";
import type { Globals } from "./paths.ts";
import type { Report } from "./report.ts";
import { resolveSdb } from "./sdb/resolve.ts";
import { createSdb } from "./sdb/sdb.ts";
import { settingsAt } from "./settings.ts";
import { mapping } from "./tree.ts";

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

export async function resolveGlobals(raw: Globals, report: Report): Promise<Globals> {
  const sdb = createSdb(raw);
  const [own, master] = await Promise.all([resolveSdb(raw.main.tree, sdb), resolveSdb(raw.master.tree, sdb)]);
  const inherited = [...master.entries].filter(([key]) => FROM_MASTER.has(key));
  const main = merge(mapping(own.at, inherited), own, { depth: 1 });

  const topOf = (key: string): string => key.split(".")[0] ?? "";
  report.survey(main, (key) => {
    // These are met again as providers.
    if (topOf(key) === "providers") return "unreported";
    return STEERING.has(topOf(key)) || STEERING_IN_MAIN.has(topOf(key)) ? "all" : "readers";
  });
  // The rest of the master file is Salt's business, and may well use sdb backends that we lack.
  report.survey(master, (key) =>
    STEERING.has(topOf(key)) && !main.entries.has(topOf(key)) ? "all" : "unreported",
  );
  return { ...raw, main: settingsAt("main", main), master: settingsAt("master", master) };
}
