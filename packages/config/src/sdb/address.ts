const SCHEME = "sdb://";
const ADDRESS = /^sdb:\/\/([^/?]*)\/?(.*?)(?:\?(optional|default=.*))?$/s;

export interface Address {
  readonly profile: string;
  readonly key: string;
  /** Our own ending: `optional` or `default=TEXT`. */
  readonly option: string | undefined;
  /** For messages. A default may be a secret, and so is left out. */
  readonly shown: string;
}

export function isAddress(value: unknown): value is `sdb://${string}` {
  return typeof value === "string" && value.startsWith(SCHEME);
}

export function parseAddress(written: string): Address {
  const [, profile = "", key = "", option] = ADDRESS.exec(written) ?? [];
  return { profile, key, option, shown: `${SCHEME}${profile}/${key}` };
}

/** What is said of an address whose store was not asked. */
export const UNREAD = "was not read from its store";

export function isUnread({ message }: { readonly message: string }): boolean {
  return message.endsWith(UNREAD);
}
