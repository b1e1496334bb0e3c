import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { hasErrorCode } from "@spindrift/core";
import type { ProviderClock } from "../providers/clock.ts";
import { digest, type Lease, type Owner } from "./mark.ts";

export function newOwner(): Owner {
  return { run: randomBytes(4).toString("hex"), host: thisHost(), pid: process.pid };
}

/** Containers can share a host name, and a process id means something only in one boot and namespace. */
function thisHost(): string {
  const boot = "/proc/sys/kernel/random/boot_id";
  const namespace = "/proc/self/ns/pid";
  const linux = existsSync(boot) && existsSync(namespace);
  return digest(linux ? `${readFileSync(boot, "utf8")}${readlinkSync(namespace)}` : hostname());
}

export function isLive(lease: Lease | undefined, now: number): boolean {
  return lease !== undefined && lease.until * 1000 > now && !hasDied(lease);
}

/** Whether a lease is over for certain. This host's clock alone never proves that, since it may be wrong. */
export function isOver(lease: Lease, clock: ProviderClock): boolean {
  return hasDied(lease) || clock.hasSurelyPassed(lease.until * 1000);
}

/** Known only of a run on this host. */
function hasDied({ host, pid }: Owner): boolean {
  return host === thisHost() && !isRunning(pid);
}

function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    // A killed process that nobody has reaped still takes signals.
    const stat = `/proc/${pid}/stat`;
    return !(existsSync(stat) && /\) Z /.test(readFileSync(stat, "utf8")));
  } catch (error) {
    if (hasErrorCode(error, "ESRCH", "ENOENT")) return false;
    if (hasErrorCode(error, "EPERM", "EACCES")) return true;
    throw error;
  }
}
