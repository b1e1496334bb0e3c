import { unsupported } from "../../api/errors.ts";
import type { Community, ProbeTest, User } from "../values.ts";
import type { Staged } from "./removals.ts";

export type NtpKind = "peers" | "servers";

export const SNMP_FIELDS = ["location", "contact", "chassis_id"] as const;
export type SnmpField = (typeof SNMP_FIELDS)[number];

export interface Association {
  readonly address: string;
  readonly vrf?: string | undefined;
}

/** An account as the device has it. */
export type Account = {
  readonly level: number;
  readonly password: string;
  readonly sshkeys: readonly string[];
  /** As the eos getter reports it. */
  readonly role?: string | undefined;
  /** The roles on nxos, or the groups on iosxr. */
  readonly roles?: readonly string[];
  /** On eos, what follows the name on each of its `username` lines. */
  readonly lines?: readonly string[];
};

export type Accounts = Readonly<Record<string, Account>>;

/** A community as the device has it. */
export interface PresentCommunity {
  readonly mode: Community["mode"];
  /** The IPv4 one, or empty. */
  readonly acl: string;
  /** The rest of its configuration, such as a view, under the dialect's own names. */
  readonly kept?: Readonly<Record<string, string | undefined>>;
  /** Why its mode is not known, if it is not. */
  readonly unread?: string;
}

export type Communities = ReadonlyMap<string, PresentCommunity>;

export interface CommunitySyntax {
  /** Shows the `snmp-server community` lines. */
  readonly command: string;
  /** From what follows the name on each of one community's lines. Undefined unless every word is known. */
  read(lines: readonly string[]): PresentCommunity | undefined;
}

/** One vendor's configuration language. Each method returns lines, or throws what the vendor cannot do. */
export interface Dialect {
  readonly ntp: {
    set(kind: NtpKind, association: Association): string[];
    delete(kind: NtpKind, association: Association): string[];
    /** Shows the `ntp` lines, where NAPALM's getter is wrong or leaves out the VRF. */
    command?(kind: NtpKind): string;
  };
  readonly snmp: {
    set(field: SnmpField, value: string): string[];
    delete(field: SnmpField): string[];
    setCommunity(name: string, community: Community, current: PresentCommunity | undefined): string[];
    deleteCommunity(name: string): string[];
    /** Where a change rewrites a line, of which NAPALM's getter gives only part. */
    readonly running?: CommunitySyntax;
  };
  readonly users: {
    /** `user` has only what is to be set. */
    set(name: string, user: User, current: Account | undefined): string[];
    delete(name: string): string[];
    /** The accounts that a change would remove. Default: those whose `username` line the diff takes away. */
    removedBy?(staged: Staged, login: string): Promise<string[]>;
    /** Accounts that the device cannot be without. */
    readonly permanent?: readonly string[];
    /** The level that the device reports for an account that was given this one. */
    levelAsRead?(level: number, name: string): number;
    /** What identifies a key, on a device that does not keep it whole. */
    keyAsRead?(key: string): string;
    /** Its keys cannot be read, so no list of them is known to hold. */
    readonly hidesKeys?: true;
    /** Corrects NAPALM's getter from the text of a command, and adds the accounts that it missed. */
    readonly amend: { readonly command: string; accounts(text: string, reported: Accounts): Accounts };
  };
  readonly probes?: {
    set(probe: string, tests: Readonly<Record<string, ProbeTest>>): string[];
    /** With no tests, the whole probe. */
    delete(probe: string, tests: readonly string[]): string[];
    schedule(probe: string): string[];
  };
}

export const ntpWord = (kind: NtpKind): string => (kind === "peers" ? "peer" : "server");

/** The parts that are set, with spaces between. */
export function words(...parts: readonly (string | number | false | undefined)[]): string {
  return parts.filter((part) => part !== undefined && part !== false && part !== "").join(" ");
}

/** The vendor's name for a hash's kind, by the `$1$` that it starts with. */
export function hashKind(vendor: string, hash: string, kinds: Readonly<Record<string, string>>): string {
  const known = Object.keys(kinds).map((id) => `$${id}$`);
  const kind = new Map(Object.entries(kinds)).get(hash.split("$")[1] ?? "");
  return kind ?? unsupported(`${vendor} takes password hashes that start with ${known.join(", ")}`);
}

/** For a vendor that has classes of account, to which NAPALM gives the levels 15, 5, 1 and 0. */
export const levelOfClass = (level: number): number => [15, 5, 1].find((each) => level >= each) ?? 0;
