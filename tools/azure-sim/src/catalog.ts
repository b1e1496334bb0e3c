import {
  type Call,
  GROUP,
  ok,
  page,
  Refusal,
  type Reply,
  type Route,
  route,
  SUBSCRIPTION,
} from "./protocol.ts";
import { LOCATIONS, nameOf, same } from "./world.ts";

/** Publisher, offer, SKU and version. Those whose SKU is `server-gen1` cannot use trusted launch. */
const IMAGES: readonly (readonly string[])[] = [
  ["Canonical", "ubuntu-24_04-lts", "server", "24.04.202510010"],
  ["Canonical", "ubuntu-24_04-lts", "server-gen1", "24.04.202510010"],
  ["Canonical", "0001-com-ubuntu-server-jammy", "22_04-lts-gen2", "22.04.202510010"],
  ["Debian", "debian-12", "12-gen2", "0.20251006.2257"],
  ["MicrosoftWindowsServer", "WindowsServer", "2022-datacenter-g2", "20348.4294.251009"],
];

export function imagesUnder(parts: readonly (string | undefined)[]): (readonly string[])[] {
  return IMAGES.filter((image) => parts.every((part, index) => same(part, image[index] ?? "")));
}

function imageLevel({ params, path }: Call): Reply {
  const parts = [params.publisher, params.offer, params.sku].filter((part) => part !== undefined);
  const names = new Set(imagesUnder(parts).map((image) => image[parts.length]));
  if (names.size === 0) throw new Refusal(404, "NotFound", "Artifact: VMImage was not found.");
  return ok([...names].map((name) => ({ id: `${path}/${name}`, name, location: params.location })));
}

const REGION = `${SUBSCRIPTION}/providers/Microsoft.Compute/locations/{location}`;
const OFFERS = `${REGION}/publishers/{publisher}/artifacttypes/vmimage/offers`;

export const catalogRoutes: readonly Route[] = [
  route("Subscriptions_Get", "GET", SUBSCRIPTION, ({ path, world }) =>
    ok({ id: path, subscriptionId: world.subscriptionId, displayName: "Simulated", state: "Enabled" }),
  ),
  route("Subscriptions_ListLocations", "GET", `${SUBSCRIPTION}/locations`, () =>
    ok({
      value: [
        ...LOCATIONS.map((name) => ({ name, metadata: { regionType: "Physical" } })),
        { name: "europe", metadata: { regionType: "Logical" } },
      ],
    }),
  ),
  route("ResourceGroups_List", "GET", `${SUBSCRIPTION}/resourceGroups`, (call) =>
    page(
      call,
      call.world.groups.all().map(({ id, provisioningState }) => ({
        id,
        name: nameOf(id),
        location: "westeurope",
        properties: { provisioningState },
      })),
    ),
  ),
  route("ResourceGroups_Get", "GET", GROUP, ({ path, world }) =>
    ok({ id: path, name: nameOf(path), location: "westeurope", managedBy: world.groups.get(path).managedBy }),
  ),
  route("Providers_Get", "GET", `${SUBSCRIPTION}/providers/Microsoft.Compute`, () =>
    ok({
      namespace: "Microsoft.Compute",
      resourceTypes: [{ resourceType: "virtualMachines", apiVersions: ["2026-03-01", "2024-11-01"] }],
    }),
  ),
  route(
    "StorageAccounts_List",
    "GET",
    `${SUBSCRIPTION}/providers/Microsoft.Storage/storageAccounts`,
    (call) => {
      const id = `${call.world.groupId("lab")}/providers/Microsoft.Storage/storageAccounts/labdiagnostics`;
      return page(call, [
        { id, name: nameOf(id), location: "westeurope", properties: { accessTier: "Hot" } },
      ]);
    },
  ),
  route("VirtualMachineImages_ListPublishers", "GET", `${REGION}/publishers`, imageLevel),
  route("VirtualMachineImages_ListOffers", "GET", OFFERS, imageLevel),
  route("VirtualMachineImages_ListSkus", "GET", `${OFFERS}/{offer}/skus`, imageLevel),
  route(
    "VirtualMachineImages_ListWithProperties",
    "GET",
    `${OFFERS}/{offer}/skus/{sku}/versions`,
    imageLevel,
  ),
  route(
    "VirtualMachineImages_Get",
    "GET",
    `${OFFERS}/{offer}/skus/{sku}/versions/{version}`,
    ({ params, path }) => {
      const { publisher, offer, sku, version, location } = params;
      if (imagesUnder([publisher, offer, sku, version]).length === 0)
        throw new Refusal(404, "NotFound", "Artifact: VMImage was not found.");
      return ok({ id: path, name: version, location });
    },
  ),
];
