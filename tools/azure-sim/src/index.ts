import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import * as http from "node:http";
import * as https from "node:https";
import type { AddressInfo, Server } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createAuthority } from "@spindrift/lab/certificates";
import { createClock, type SimClock } from "./clock.ts";
import { createFaults, type Fault } from "./faults.ts";
import { createIdentity, type Identity, type Principal } from "./identity.ts";
import { type PollingStyle, settle } from "./operations.ts";
import { ok, type Reply } from "./protocol.ts";
import { createResourceManager, type Matched } from "./resource-manager.ts";
import { loadSchemas, type Schemas } from "./schemas.ts";
import { createSeeds, type Seeds } from "./seed.ts";
import { type LoggedRequest, listener, type Stage } from "./serve.ts";
import { World } from "./world.ts";

export { createClock, type Fault, loadSchemas, type Principal, type SimClock };

export interface AzureSimOptions {
  /** How much faster than real time it runs. The default, 100, makes a create take half a second. */
  readonly speed?: number;
  /** Instead of `speed`. Hand `createClock(0)` to the driver too, and no test waits at all. */
  readonly clock?: SimClock;
  /** Microsoft's schemas. Default `$SPINDRIFT_TEST_DATA/azure/operations.json`; `false` checks nothing. */
  readonly operationsFile?: string | false;
  /** Schemas from `loadSchemas`, to compile them once for many simulators. */
  readonly schemas?: Schemas | undefined;
  readonly subscriptionId?: string;
  readonly pageSize?: number;
  readonly polling?: PollingStyle;
}

export interface AzureSim extends Seeds {
  /** Both Resource Manager and the token endpoint. */
  readonly url: string;
  readonly metadataUrl: string;
  /** PEM. `provider.ca_file` holds the same. */
  readonly ca: string;
  /** A provider block, less its `driver`, that logs in with a secret. */
  readonly provider: Readonly<Record<string, string>>;
  /** A profile that can be created there, less its `provider`. */
  readonly profile: Readonly<Record<string, string>>;
  readonly clock: SimClock;
  /** Every resource as of now, to inspect or to change. */
  readonly world: World;
  /** The principal of `provider`, which is also the system-assigned identity. */
  readonly principal: Principal;
  readonly identity: Pick<Identity, "principals" | "issue" | "expireTokens">;
  readonly requests: LoggedRequest[];
  /** Requests and replies that broke Microsoft's schemas. */
  readonly violations: readonly string[];
  inject(fault: Fault): void;
  clearFaults(): void;
  close(): Promise<void>;
}

function defaultSchemas({ operationsFile }: AzureSimOptions): Schemas | undefined {
  if (operationsFile !== undefined) return operationsFile ? loadSchemas(operationsFile) : undefined;
  const root = process.env.SPINDRIFT_TEST_DATA;
  const file = root && join(root, "azure/operations.json");
  return file && existsSync(file) ? loadSchemas(file) : undefined;
}

async function listen(server: Server, scheme: string): Promise<string> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `${scheme}://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

function plain(operation: string, handle: () => Reply): Matched {
  return { operation, answer: (_, refusal) => refusal?.reply ?? handle() };
}

/** Starts with the group `lab`, its network `lab-net`, the subnet `default` and the security group `ssh`. */
export async function startAzureSim(options: AzureSimOptions = {}): Promise<AzureSim> {
  const { subscriptionId = randomUUID(), pageSize = 10, polling = "async-operation" } = options;
  const clock = options.clock ?? createClock(options.speed ?? 100);
  const schemas = options.schemas ?? defaultSchemas(options);
  const world = new World({ clock, subscriptionId, pageSize, polling });
  const seeds = createSeeds(world);
  seeds.addGroup("lab");
  seeds.addSubnet("default");
  seeds.addSecurityGroup("ssh", [{ destinationPortRange: "22" }]);

  const authority = await createAuthority();
  const folder = await mkdtemp(join(tmpdir(), "azure-sim-"));
  const caFile = join(folder, "ca.pem");
  await writeFile(caFile, authority.ca);
  const front = https.createServer(await authority.issue());
  const metadata = http.createServer();
  const [url, metadataUrl] = await Promise.all([listen(front, "https"), listen(metadata, "http")]);

  const [tenant, clientId, secret] = [randomUUID(), randomUUID(), `sim~${randomUUID()}`];
  const identity = createIdentity(clock, tenant, url);
  const principal: Principal = { clientId, secret, managed: "system" };
  identity.principals.push(principal);

  const stage: Stage = { world, faults: createFaults(), requests: [], violations: [] };
  const resourceManager = createResourceManager(world, identity, schemas, stage.violations);
  front.on(
    "request",
    listener(stage, url, (request) => {
      const { pathname } = request.url;
      if (pathname === "/metadata/endpoints") {
        return plain("Endpoints", () => ok({ authentication: { loginEndpoint: url, audiences: [url] } }));
      }
      if (request.method !== "POST" || !pathname.endsWith("/oauth2/v2.0/token"))
        return resourceManager(request);
      return plain("Token", () => identity.token(request.url, new URLSearchParams(request.text)));
    }),
  );
  metadata.on(
    "request",
    listener(stage, metadataUrl, (request) =>
      request.url.pathname === "/metadata/identity/oauth2/token"
        ? plain("ManagedToken", () => identity.managedToken(request.url, request.headers))
        : plain("Unknown", () => ({ status: 404 })),
    ),
  );

  return {
    ...seeds,
    url,
    metadataUrl,
    ca: authority.ca,
    provider: {
      subscription_id: subscriptionId,
      tenant,
      client_id: clientId,
      secret,
      resource_manager_url: url,
      authority_url: url,
      metadata_endpoint: metadataUrl,
      ca_file: caFile,
      location: "westeurope",
      resource_group: "lab",
      network: "lab-net",
    },
    profile: {
      image: "Canonical|ubuntu-24_04-lts|server|latest",
      size: "Standard_B1s",
      subnet: "default",
      ssh_username: "azureuser",
      ssh_password: "Simulated-Passw0rd",
    },
    clock,
    get world() {
      settle(world);
      return world;
    },
    principal,
    identity,
    requests: stage.requests,
    violations: stage.violations,
    inject: stage.faults.add,
    clearFaults: stage.faults.clear,
    async close() {
      await Promise.all(
        [front, metadata].map((server) => {
          const closed = new Promise((resolve) => server.close(resolve));
          server.closeAllConnections();
          return closed;
        }),
      );
      await rm(folder, { recursive: true, force: true });
    },
  };
}
