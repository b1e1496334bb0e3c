import {
  anyMapping,
  ConfigError,
  flag,
  integer,
  type JsonObject,
  oneOrMany,
  retired,
  secret,
  text,
} from "@spindrift/core";
import * as z from "zod";
import { splitWords } from "./words.ts";

const BOOTSTRAP_URL =
  "https://github.com/saltstack/salt-bootstrap/releases/latest/download/bootstrap-salt.sh";

const port = integer.pipe(z.int().min(1).max(65535));
const seconds = z.coerce.number().positive();
const side = z
  .enum(["public_ips", "private_ips", "public", "private"])
  .transform((value) => (value.startsWith("public") ? ("public" as const) : ("private" as const)));

const words = z.union([text, z.array(text)]).transform((value, context) => {
  const split = Array.isArray(value) ? value : splitWords(value);
  if (!split) context.addIssue({ code: "custom", message: "a quote is not closed" });
  return split ?? [];
});

/** Salt's files switch a setting off by making it false. */
function unlessFalse<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema> | undefined> {
  return z.preprocess((value) => (value === false ? undefined : value), schema.optional()).optional();
}

const environment = z.record(
  z.string().regex(/^[A-Za-z_]\w*$/, "expected the name of an environment variable"),
  z.union([text, z.boolean().transform((value) => (value ? "True" : "False"))]),
);

const login = {
  ssh_host: text.optional().describe("The address to log in to, in place of the driver's"),
  ssh_port: port.default(22).describe("The SSH port"),
  ssh_username: oneOrMany(text)
    .default([])
    .describe("A user or a list, tried before the driver's. With neither, root"),
  ssh_interface: side
    .optional()
    .describe(
      "The address to log in to: public_ips (or public), or private_ips (or private). Default: the driver's choice",
    ),
  bootstrap_interface: side.optional().describe("Azure's name for ssh_interface"),
  key_filename: text
    .optional()
    .describe(
      "The private key file to log in with, in OpenSSH or traditional PEM form. One with a passphrase needs the agent",
    ),
  ssh_keyfile: text.optional().describe("Another name for key_filename"),
  private_key: text.optional().describe("Another name for key_filename"),
  password: secret(text.optional().describe("The password to log in with. It is tried last")),
  ssh_password: secret(text.optional().describe("Another name for password, which wins if both are set")),
  ssh_agent: flag
    .default(false)
    .describe("Log in with the keys of the agent at SSH_AUTH_SOCK. They are tried after the key file"),
  known_hosts_file: text.optional().describe("An OpenSSH file that must list the machine's host key"),
  ssh_gateway: text.optional().describe("A jump host, as host or host:port"),
  ssh_gateway_port: port.optional().describe("The jump host's SSH port. Default 22"),
  ssh_gateway_username: text.default("root").describe("The user on the jump host"),
  ssh_gateway_private_key: text
    .optional()
    .describe("The private key file for the jump host. Default: the machine's"),
  ssh_gateway_password: secret(
    text.optional().describe("The password for the jump host. The machine's is never offered to it"),
  ),
  ssh_gateway_command: text
    .optional()
    .describe(
      "A relay to run on the jump host. Default: SSH forwarding, or `nc -q0 %h %p` where that is prohibited",
    ),
  wait_for_ip_timeout: seconds.default(600).describe("Seconds to wait for an address"),
  wait_for_ip_interval: seconds.default(10).describe("The longest pause between looks for an address"),
  ssh_connect_timeout: seconds.default(900).describe("Seconds to wait for SSH to let us in"),
  wait_for_passwd_maxtries: integer
    .pipe(z.int().min(1))
    .default(15)
    .describe("Refused logins to put up with for each user, with pauses that grow to 5 s"),
  wait_for_passwd_timeout: seconds.default(60).describe("Seconds for one attempt to log in"),
  hard_timeout: seconds.optional().describe("Replaces wait_for_passwd_timeout"),
};

const commands = {
  sudo: flag.optional().describe("Run commands through sudo. Default: unless the user is root"),
  sudo_password: secret(text.optional().describe("The password for sudo. It is sent only when sudo asks")),
  tty: flag.default(true).describe("Run commands on a terminal. Their input is always empty"),
  display_ssh_output: flag
    .default(true)
    .describe("Show the output of commands as progress. The log has it either way"),
  file_transport: z
    .enum(["sftp", "scp"])
    .default("sftp")
    .describe("sftp or scp. With scp, or on a server with no SFTP, files go through `cat`"),
  deploy_timeout: seconds.default(3600).describe("Seconds for any one command or upload"),
  tmp_dir: text
    .pipe(z.string().startsWith("/", "expected an absolute path"))
    .default("/tmp/.saltcloud")
    .describe("The start of the work directory's name. It may be on a noexec file system"),
  keep_tmp: flag.default(false).describe("Leave the uploaded files on the machine"),
  file_map: z
    .record(z.string(), text)
    .optional()
    .describe(
      "Files to upload first, or folders up to 32 deep, as `local: remote`. A missing one is reported and skipped",
    ),
  preflight_cmds: oneOrMany(text)
    .default([])
    .describe("Shell lines to run before the script. A failure stops the deploy"),
  script: text.default("bootstrap-salt").describe("The deploy script: a path, a name, or None"),
  script_args: words.optional().describe("More arguments for the script"),
  script_env: environment.optional().describe("Environment variables for the script, passed in a file"),
  deploy_command: words.optional().describe("What to run in place of the script's path"),
  deploy_scripts_search_path: oneOrMany(text).default([]).describe("Folders to search before cloud.deploy.d"),
  bootstrap_script_url: z
    .url({ protocol: /^https?$/ })
    .default(BOOTSTRAP_URL)
    .describe("Where bootstrap-salt.sh comes from, with its .sha256 beside it"),
  inline_script: oneOrMany(text)
    .default([])
    .describe("Shell lines to run last, even with deploy off. A failure is a warning"),
  show_deploy_args: flag.default(false).describe("Add deploy_kwargs to the result"),
};

const salt = {
  deploy: flag.default(true).describe("Install Salt once the machine is up"),
  keysize: integer.pipe(z.int().max(16384)).default(4096).describe("Bits in a minion's key, at least 2048"),
  minion: anyMapping.default({}).describe("The minion's configuration"),
  grains: anyMapping.default({}).describe("The minion's grains"),
  enable_cloud_grains: flag.default(true).describe("Add the salt-cloud grain"),
  use_fqdn: flag.default(false).describe("Add domain to the minion's id"),
  domain: text.optional().describe("The domain for use_fqdn"),
  master_finger: text.optional().describe("The fingerprint of the master's key"),
  master_sign_pub_file: text.optional().describe("A local file to upload as master_sign.pub"),
  force_minion_config: flag.default(false).describe("Let the bootstrap script overwrite Salt's files"),
  make_minion: flag.default(true).describe("Install a minion"),
  make_master: flag.default(false).describe("Install a master, for the other machines of the map"),
  make_syndic: flag.default(false).describe("Install a syndic"),
  master: z
    .union([anyMapping, text, z.array(text)])
    .optional()
    .describe("The configuration for make_master"),
  salt_interface: side.optional().describe("The address of a new master that its minions get"),
  salt_host: text.optional().describe("Replaces the address that salt_interface picks"),
  start_action: unlessFalse(words).describe("A function for salt-call to run, such as state.highstate"),
  sync_after_install: unlessFalse(text).describe(
    "Runs `salt-call saltutil.sync_VALUE` on the machine: all, modules, grains, ... A failure is a warning",
  ),
  pki_dir: text.optional().describe("The local master's keys (main or master file)"),
  sock_dir: text.optional().describe("The local master's sockets (main or master file)"),
  cachedir: text.optional().describe("Where records, logs and the script are kept (main or master file)"),
  filter_events: anyMapping.optional().describe("The fields of events, by stage (main file)"),
};

const WINDOWS = "Windows machines cannot be deployed. Install the minion from user data or in the image.";

const withoutEffect = {
  win_installer: z.unknown().optional().describe("Asks for a Windows deploy, which is refused"),
  win_username: retired(WINDOWS),
  win_password: secret(retired(WINDOWS)),
  win_deploy_auth_retries: retired(WINDOWS),
  win_deploy_auth_retry_delay: retired(WINDOWS),
  smb_port: retired(WINDOWS),
  use_winrm: retired(WINDOWS),
  winrm_port: retired(WINDOWS),
  winrm_use_ssl: retired(WINDOWS),
  winrm_verify_ssl: retired(WINDOWS),
  delete_sshkeys: retired("Host keys are kept per machine, and forgotten when it is destroyed."),
  wait_for_ip_interval_multiplier: retired("Pauses grow by themselves, up to wait_for_ip_interval."),
  ssh_timeout: retired("Use wait_for_passwd_timeout for one login, and deploy_timeout for commands."),
};

export const settingsSchema = z.object({ ...login, ...commands, ...salt, ...withoutEffect });

export type DeploySettings = z.output<typeof settingsSchema>;

/** Also conceals the passwords, which may not have come through the engine. */
export function readSettings(context: { conceal(secret: string): void }, values: JsonObject): DeploySettings {
  const parsed = settingsSchema.safeParse(
    Object.fromEntries(Object.entries(values).filter(([, value]) => value !== null)),
  );
  if (!parsed.success) {
    throw new ConfigError(
      parsed.error.issues.map(({ path, message }) => {
        const key = path.join(".");
        return { severity: "error", key, message: `"${key}": ${message}` };
      }),
    );
  }
  const { password, ssh_password, sudo_password, ssh_gateway_password } = parsed.data;
  for (const value of [password, ssh_password, sudo_password, ssh_gateway_password]) {
    if (value) context.conceal(value);
  }
  return parsed.data;
}

export function settingError(key: string, message: string, hint?: string): ConfigError {
  return new ConfigError([{ severity: "error", key, message, hint }]);
}
