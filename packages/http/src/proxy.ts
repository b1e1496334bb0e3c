import { BlockList, isIP } from "node:net";
import { DriverError, type Environment } from "@spindrift/core";

/** The proxy that the usual variables name for `target`. Lower-case names win, as in curl. */
export function proxyFor(target: URL, env: Environment): URL | undefined {
  const scheme = target.protocol.slice(0, -1);
  const name = [`${scheme}_proxy`, "all_proxy"]
    .flatMap((lower) => [lower, lower.toUpperCase()])
    .find((candidate) => env[candidate]);
  if (name === undefined) return undefined;
  const exceptions = (env.no_proxy || env.NO_PROXY || "").toLowerCase().split(/[\s,]+/);
  if (exceptions.some((entry) => covers(entry, target))) return undefined;

  const value = env[name] ?? "";
  const address = value.includes("://") ? value : `http://${value}`;
  if (/^https?:/i.test(address) && URL.canParse(address)) return new URL(address);
  throw new DriverError("fatal", `${name} is not the address of an HTTP or HTTPS proxy`, {
    hint: `Correct it, or add ${target.hostname} to NO_PROXY.`,
  });
}

export function portOf(url: URL): string {
  return url.port || (url.protocol === "https:" ? "443" : "80");
}

export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, "");
}

/** An entry is `*`, a domain, an address or a network, the middle two perhaps with a port. */
function covers(entry: string, target: URL): boolean {
  if (entry === "*") return true;
  const host = hostOf(target);
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (network) return inNetwork(host, network, Number(bits));
  const [, name = entry, port] = /^\[(.+)\](?::(\d+))?$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? [];
  if (port && port !== portOf(target)) return false;
  const domain = name.replace(/^\*?\./, "");
  return host === domain || (!isIP(host) && domain !== "" && host.endsWith(`.${domain}`));
}

function inNetwork(host: string, network: string, bits: number): boolean {
  const version = isIP(network);
  if (!version || version !== isIP(host) || bits > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const list = new BlockList();
  list.addSubnet(network, bits, family);
  return list.check(host, family);
}
