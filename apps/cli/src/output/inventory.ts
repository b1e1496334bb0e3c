import type { InventoryHost } from "@spindrift/engine";
import type { InventoryFormat } from "./choices.ts";
import { type Paint, shellWord, unicodeEscaped } from "./style.ts";
import { table } from "./table.ts";

const HEADER = "# Written by `spindrift inventory`.";

export const INVENTORY_WRITERS: Readonly<
  Record<InventoryFormat, (hosts: readonly InventoryHost[]) => string>
> = {
  ansible,
  "ssh-config": sshConfig,
  "salt-roster": saltRoster,
};

/** A YAML string in printable ASCII. With no brace in it, no template engine can find anything to run. */
function quoted(text: string): string {
  return `"${text.replace(/[^ -~]|["\\{}]/gu, unicodeEscaped)}"`;
}

const withoutTokens = (text: string): string => text.replaceAll("%", "%%");
const sshWord = (word: string): string =>
  /^[\w@:.,/%-]+$/.test(word) ? word : `"${word.replace(/["\\]/g, "\\$&")}"`;

/** As in Salt, a command that begins with ssh's options, or is in quotes as a whole, is already words for the local shell. */
function relay(command: string | undefined): string {
  if (command === undefined || command === "-W %h:%p") return "-W '[%h]:%p'";
  const tokens = command.replace(/%([%hnpr]?)/g, (_, token: string) => `%${token || "%"}`);
  return /^-|^'[^']*'$|^"[^"]*"$/.test(tokens) ? tokens : shellWord(tokens);
}

/** The options that no tool has a setting of its own for. */
function sshOptions({ knownHostsFile, gateway }: InventoryHost): [name: string, value: string][] {
  const options: [string, string][] = [];
  if (knownHostsFile) options.push(["UserKnownHostsFile", sshWord(withoutTokens(knownHostsFile))]);
  if (gateway) {
    // ProxyJump cannot name a key.
    const key = gateway.keyFile ? ["-i", gateway.keyFile] : [];
    const words = ["ssh", ...key, "-p", String(gateway.port), "-l", gateway.user, gateway.host];
    options.push([
      "ProxyCommand",
      `${withoutTokens(words.map(shellWord).join(" "))} ${relay(gateway.command)}`,
    ]);
  }
  return options;
}

const optionWords = (host: InventoryHost): string[] =>
  sshOptions(host).map(([name, value]) => shellWord(`${name}=${value}`));

type Fields = Readonly<Record<string, string | number | boolean | undefined>>;

function fieldLines(indent: number, fields: Fields, write: (text: string) => string): string[] {
  return Object.entries(fields)
    .filter(([, value]) => value !== undefined && value !== "")
    .map(
      ([key, value]) => `${" ".repeat(indent)}${key}: ${typeof value === "string" ? write(value) : value}`,
    );
}

function origin({ name, provider, id }: InventoryHost): string {
  return `# ${quoted(name)} on ${quoted(provider)}, id ${quoted(id)}`;
}

function sshConfig(hosts: readonly InventoryHost[]): string {
  const blocks = hosts.map((host) => {
    const inherited = (host.sshOptions ?? []).map(([name, value]) => [
      name,
      name.startsWith("Proxy") ? value : sshWord(value),
    ]);
    const options = [
      ["HostName", inherited.find(([name]) => name === "HostName")?.[1] ?? host.address],
      ["Port", host.port],
      ["User", host.user && sshWord(host.user)],
      ["IdentityFile", host.keyFile && sshWord(withoutTokens(host.keyFile))],
      ...sshOptions(host),
      ...inherited.filter(([name]) => name !== "HostName"),
    ].filter(([, value]) => value !== undefined);
    return [origin(host), `Host ${host.sshAlias}`, ...options.map((option) => `  ${option.join(" ")}`)].join(
      "\n",
    );
  });
  return [HEADER, ...blocks].join("\n\n");
}

/** A host as salt-ssh knows it. */
export function rosterEntry(host: InventoryHost): Pick<InventoryHost, "port" | "user" | "sudo"> & {
  host: string | undefined;
  priv: string | undefined;
  ssh_options: string[] | undefined;
} {
  const { address, port, user, sudo, keyFile } = host;
  const options = optionWords(host);
  return {
    host: address,
    port,
    user,
    sudo,
    priv: keyFile,
    ssh_options: options.length > 0 ? options : undefined,
  };
}

/** The provider's words stand only in comments: Salt would look up any value that starts with `sdb://`. */
function saltRoster(hosts: readonly InventoryHost[]): string {
  const blocks = hosts.map((host) => {
    const { ssh_options: words = [], ...fields } = rosterEntry(host);
    const options = words.map(quoted);
    return [
      origin(host),
      `${quoted(host.alias)}:`,
      ...fieldLines(2, fields, quoted),
      ...(options.length > 0 ? [`  ssh_options: [${options.join(", ")}]`] : []),
    ].join("\n");
  });
  return [`#!yaml\n${HEADER}`, ...(blocks.length > 0 ? blocks : ["{}"])].join("\n\n");
}

function ansible(hosts: readonly InventoryHost[]): string {
  // Ansible renders a variable each time it is used, unless it has this tag.
  const literal = (text: string): string => `${/[{#]/.test(text) ? "!unsafe " : ""}${quoted(text)}`;
  const groups = new Map<string, string[]>();
  const entries = hosts.flatMap((host) => {
    const { alias, name, id, provider, driver, state, profile, stack } = host;
    for (const [kind, value] of Object.entries({ provider, driver, state, profile, stack })) {
      if (value === undefined) continue;
      const group = `${kind}_${value.replace(/\W/g, "_")}`;
      const members = groups.get(group) ?? [];
      members.push(`        ${quoted(alias)}:`);
      groups.set(group, members);
    }
    const variables = {
      ansible_host: host.address,
      ansible_port: host.port,
      ansible_user: host.user,
      ansible_ssh_private_key_file: host.keyFile,
      ansible_ssh_common_args: optionWords(host)
        .map((word) => `-o ${word}`)
        .join(" "),
      spindrift_name: name,
      spindrift_id: id,
      spindrift_provider: provider,
    };
    return [`    ${quoted(alias)}:`, ...fieldLines(6, variables, literal)];
  });
  if (hosts.length === 0) return `${HEADER}\nall:\n  hosts: {}`;
  const children = [...groups.keys()]
    .sort()
    .flatMap((group) => [`    ${group}:`, "      hosts:", ...(groups.get(group) ?? [])]);
  return [HEADER, "all:", "  hosts:", ...entries, "  children:", ...children].join("\n");
}

export function hostTable(paint: Paint, hosts: readonly InventoryHost[]): string {
  return table(
    paint,
    ["HOST", "PROVIDER", "ADDRESS", "PORT", "USER", "GATEWAY", "KEY"],
    hosts.map(({ alias, provider, address, port, user, gateway, keyFile }) =>
      [alias, provider, address, port, user, gateway?.host, keyFile].map((cell) => String(cell ?? "")),
    ),
  );
}
