// Resources that a VM only refers to. They can be seeded and read, and a create does not look for them.
import { GROUP, ok, type Route, route, SUBSCRIPTION } from "./protocol.ts";
import { nameOf } from "./world.ts";

const COMPUTE = `${GROUP}/providers/Microsoft.Compute`;
const REGION = `${SUBSCRIPTION}/providers/Microsoft.Compute/locations/{location}`;

const GALLERIES = {
  Gallery: `${COMPUTE}/galleries`,
  CommunityGallery: `${REGION}/communityGalleries`,
  SharedGallery: `${REGION}/sharedGalleries`,
};

const TEMPLATES: readonly (readonly [string, string])[] = [
  ["Images", `${COMPUTE}/images/{name}`],
  ["AvailabilitySets", `${COMPUTE}/availabilitySets/{name}`],
  ["UserAssignedIdentities", `${GROUP}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/{name}`],
  [
    "LoadBalancerBackendAddressPools",
    `${GROUP}/providers/Microsoft.Network/loadBalancers/{balancer}/backendAddressPools/{name}`,
  ],
  ...Object.entries(GALLERIES).flatMap(([kind, galleries]): [string, string][] => [
    [`${kind}Images`, `${galleries}/{gallery}/images/{name}`],
    [`${kind}ImageVersions`, `${galleries}/{gallery}/images/{image}/versions/{name}`],
  ]),
];

export const referenceRoutes: readonly Route[] = TEMPLATES.map(([operations, template]) =>
  route(`${operations}_Get`, "GET", template, ({ world, path }) => {
    const { id } = world.references.get(path);
    return ok({ id, name: nameOf(id), location: "westeurope" });
  }),
);
