// Which of a resource's settings count only at creation.
import { isUserDataKey } from "@spindrift/config";
import { isSecretKey, type Json, MASK, type Member, membersOf } from "@spindrift/core";
import type { DriverKeys } from "../../runtime/providers/driver-keys.ts";
import { canonical, withoutSecretLines } from "../../runtime/secrets/canonical.ts";
import { pathsIn } from "../../runtime/secrets/sent-files.ts";
import type { Session } from "../../runtime/session.ts";
import { machineSettings } from "../../runtime/settings/common.ts";
import { asWritten, safeToShow } from "./shown.ts";
import type { Wanted } from "./wanted.ts";

export interface FixedValue {
  readonly field: string;
  /** Both are canonical. They differ if the value holds a secret. */
  readonly exact: string;
  readonly masked: string;
  /** Absent where a plan never shows the value. */
  readonly shown?: Json | undefined;
}

/** Whether the key counts at creation for the deployer, and the driver does not read it. */
export function isDeployKey({ fixedKeys, specKeys }: DriverKeys, key: string): boolean {
  return fixedKeys.deploy.has(key) && !specKeys.known.has(key);
}

/** What the user declared, and no default. The deployer's keys come last, and count only if there is a deploy. */
export async function fixedValues(session: Session, keys: DriverKeys, wanted: Wanted): Promise<FixedValue[]> {
  const { credentials } = session.fileSecrets;
  const { specKeys, entryKeys, everyKey, fixedKeys, fileKeys, definition } = keys;

  function describe(member: Member, inPlans: boolean): FixedValue {
    const field = String(member.key);
    const isSecret = entryKeys.secret.has(field) || isSecretKey(field);
    const isShown = inPlans && !isSecret && !isUserDataKey(field);
    const mask = (text: string): string => credentials.text(isShown ? text : withoutSecretLines(text));
    return {
      field,
      exact: canonical(member),
      masked: isSecret ? MASK : canonical(member, mask),
      shown: isShown ? safeToShow(session, keys, field, asWritten(member)) : undefined,
    };
  }

  const isPassedOn = (key: string): boolean =>
    specKeys.open &&
    !everyKey.known.has(key) &&
    !everyKey.retired.has(key) &&
    !["main", "master"].includes(wanted.config.settings.origin([key])?.level ?? "");
  const declared = membersOf(wanted.values).filter(
    ({ key }) => !Object.hasOwn(machineSettings.shape, String(key)),
  );
  const own = declared.filter(({ key }) => fixedKeys.spec.has(String(key)) || isPassedOn(String(key)));
  const unreported = membersOf(definition?.unreported?.(wanted.spec) ?? {});
  const contents = await Promise.all(
    own
      .filter(({ key }) => fileKeys.has(String(key)))
      .map(async ({ key, value }): Promise<FixedValue[]> => {
        const exact = await session.sentFiles.glance(pathsIn(session, value));
        // The file need not outlive the create.
        return exact === undefined ? [] : [{ field: `${key}.content`, exact, masked: exact }];
      }),
  );
  const deployed = declared.filter(({ key }) => wanted.deploy && isDeployKey(keys, String(key)));
  return [
    // Where both have a key, the driver's form of it is the one without needless differences.
    ...[...new Map([...own, ...unreported].map((member) => [member.key, member])).values()].map((member) =>
      describe(member, true),
    ),
    ...contents.flat(),
    ...(wanted.installsSalt ? [describe({ key: "deploy", value: true }, true)] : []),
    ...deployed.map((member) => describe(member, false)),
  ];
}
