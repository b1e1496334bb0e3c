// Why a function of Salt's is not here.
import { suggest } from "@spindrift/core";
import { matchesGlob } from "@spindrift/jinja/python";
import { SALT_FUNCTIONS } from "./index.ts";

const AS_DATA = "Put the value in pillar, or behind an sdb address.";
const ON_MINION = "Leave that to Salt on the machine itself.";

/** Globs of names, the cause and what to do. The first that matches counts. */
const REASONS: readonly (readonly [names: string, cause: string, advice: string])[] = [
  [
    "mine.*",
    "reads what minions have sent to a running master",
    "Put the values in pillar. On the master's host, `cmd.run_stdout` can run `salt-run --out=json mine.get TARGET NAME`.",
  ],
  ["publish.* saltutil.cmd*", "has a running master send a job to minions", AS_DATA],
  [
    "saltutil.runner saltutil.wheel",
    "runs inside a master",
    "Put the result in pillar. On the master's host, `cmd.run_stdout` can run `salt-run --out=json`.",
  ],
  ["event.* schedule.* beacons.* data.*", "needs a running minion", ON_MINION],
  ["test.version*", "describes a minion's own Salt", "Remove the test of Salt's version."],
  [
    "grains.set* grains.append grains.remove grains.del* environ.set* sdb.set sdb.delete sdb.get_or_set_hash grains.get_or_set_hash",
    "stores a value, and spindrift only reads these",
    "Set the value beforehand, where it is kept.",
  ],
  [
    "boto_* boto3_* azurearm_* azurerm_*",
    "needs a minion with that cloud's Python library",
    "Put the value in pillar, or have `cmd.run_stdout` ask the cloud's own command.",
  ],
  ["vault.*", "gets its token from a running master", "Read the secret with sdb.get and a vault profile."],
  [
    "cp.get_file cp.get_dir cp.get_template cp.get_url cp.push* cp.cache_*",
    "copies files to or from a minion",
    "cp.get_file_str reads a file, and slsutil.renderer renders one.",
  ],
  [
    "file.write file.append file.prepend file.replace file.line file.blockreplace file.touch file.remove file.rename file.move file.copy file.mkdir file.makedirs* file.rmdir file.symlink file.link file.ch* file.set_* file.manage_file file.comment* file.uncomment file.sed file.patch file.truncate",
    "changes a minion's files",
    ON_MINION,
  ],
  [
    "cmd.script* cmd.exec_code* cmd.run_bg cmd.run_chroot cmd.powershell*",
    "runs a program on a minion",
    "cmd.run runs a command on this host.",
  ],
  [
    "pkg.* pkg_resource.* lowpkg.* service.* user.* group.* shadow.* system.* sysctl.* mount.* disk.* status.* ps.* cron.* timezone.* locale.* hosts.* iptables.* firewalld.* selinux.* kmod.* pip.* ssh.* archive.* reg.* win_*",
    "works on a minion's own operating system",
    `${ON_MINION} A template can take the value from pillar or grains.`,
  ],
];

/** For a function of Salt's that cannot exist without a minion or a running master: why, and what to do. */
export function whyUnavailable(name: string): string | undefined {
  if (SALT_FUNCTIONS.has(name)) return undefined;
  const found = REASONS.find(([names]) => names.split(" ").some((glob) => matchesGlob(name, glob)));
  return found && `${name} ${found[1]}. ${found[2]}`;
}

/** What to tell someone who called `name`, which is not among `names`. */
export function adviceOnFunction(name: string, names: readonly string[]): string | undefined {
  const prefix = `${name.split(".")[0]}.`;
  const siblings = names.filter((each) => each.startsWith(prefix)).map((each) => each.slice(prefix.length));
  const listing = siblings.length > 0 ? `Its module has ${siblings.sort().join(", ")}.` : undefined;
  return whyUnavailable(name) ?? suggest(name, names) ?? listing;
}
