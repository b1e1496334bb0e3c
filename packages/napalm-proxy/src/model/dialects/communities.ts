import { unsupported } from "../../api/errors.ts";
import type { Community, CommunityUpdate } from "../values.ts";
import type { Communities, CommunitySyntax, PresentCommunity } from "./dialect.ts";

/** The line stays out of the message, since a community's name is its password. */
export function unreadable(why: string): never {
  return unsupported(`An snmp-server community line ${why}: manage the communities with netconfig.managed`);
}

export function communitiesIn(text: string, syntax: CommunitySyntax): Communities {
  const lines = new Map<string, string[]>();
  for (const [, name = "", rest = ""] of text.matchAll(/^snmp-server community (\S+)(.*)/gm)) {
    // It could be any of those that are wanted, which would then lose its acl.
    if (name === "encrypted") unreadable("has an encrypted name");
    lines.set(name, [...(lines.get(name) ?? []), rest.trimEnd().replace(/\s+/g, " ")]);
  }
  return new Map(
    [...lines].map(([name, own]) => [
      name,
      syntax.read(own) ?? unreadable("has a form that spindrift does not know"),
    ]),
  );
}

interface CommunityChange {
  readonly next: Community;
  /** Some vendors keep an acl until the community itself is removed. */
  readonly recreate: boolean;
}

/** What was not mentioned stays, so that changing a mode never opens a community to everyone. */
export function communityChange(want: CommunityUpdate, have: PresentCommunity | undefined): CommunityChange {
  if (have?.unread) unsupported(`${have.unread}: use netconfig.managed`);
  const acl = (want.acl ?? have?.acl) || undefined;
  return { next: { mode: want.mode ?? have?.mode ?? "ro", acl }, recreate: Boolean(have?.acl) && !acl };
}
