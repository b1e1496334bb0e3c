import type { Provider, Subject } from "@spindrift/config";
import type { JsonObject } from "@spindrift/core";
import { gateRead, quietly } from "../../runtime/gate.ts";
import { connect } from "../../runtime/providers/connect.ts";
import type { Connection } from "../../runtime/providers/connection.ts";
import { concealPillar, type WithFiles } from "./files.ts";

/** What a function needs of an open connection, whether to a provider or to anything else. */
export interface Link extends Connection {
  /** Set within the driver's `job`, where `client` is that job's own. */
  readonly inJob?: { readonly test: boolean };
}

/** Something that functions run on. Making one opens nothing, and it remembers its facts for one run. */
export interface Endpoint extends Subject {
  /** As the user wrote it. */
  readonly driver: string;
  /** Where `config.get` looks first. */
  readonly settings: JsonObject;
  /** Present when the target is a provider, which is what gives it machines. */
  readonly provider?: Provider;
  /** The call came from another host, with arguments that could choose what runs on this one. */
  readonly sealed?: boolean;
  connect(): Promise<Link>;
  /** A job that holds the target passes its link, since any other would wait for that very job. */
  grains(key?: string, inJob?: Link): Promise<JsonObject>;
  pillar(inJob?: Link): Promise<JsonObject>;
}

export function providerEndpoint({ session, files }: WithFiles, provider: Provider): Endpoint {
  const { id, driver } = provider;
  const known: JsonObject = { id, driver, provider: provider.alias };
  let allGrains: Promise<JsonObject> | undefined;
  let pillar: Promise<JsonObject> | undefined;

  async function askGrains(): Promise<JsonObject> {
    if (!(await session.loader.load(driver)).grains) return known;
    const link = await connect(session, provider);
    const operation = quietly(link.log, session.lifetime.signal);
    const live = await gateRead(session, operation, "Reading grains", link.limits.timeoutMs, async (op) =>
      link.driver.grains?.(link.client, op),
    );
    return { ...live, ...known };
  }

  async function grains(key?: string): Promise<JsonObject> {
    if (key !== undefined && Object.hasOwn(known, key)) return known;
    allGrains ??= askGrains();
    return allGrains;
  }

  return {
    id,
    driver,
    provider,
    settings: provider.settings.values,
    connect: () => connect(session, provider),
    grains,
    pillar() {
      pillar ??= files.pillar({ id, grains }).then((own) => concealPillar({ session, files }, own));
      return pillar;
    },
  };
}
