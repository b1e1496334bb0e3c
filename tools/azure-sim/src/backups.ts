import { GROUP, ok, type Route, route, SUBSCRIPTION } from "./protocol.ts";
import { isWithin, nameOf } from "./world.ts";

const VAULTS = "providers/Microsoft.RecoveryServices/vaults";

export const backupRoutes: readonly Route[] = [
  route("Vaults_ListAll", "GET", `${SUBSCRIPTION}/${VAULTS}`, ({ world }) => {
    const ids = new Set(world.backups.map(({ vault }) => vault));
    return ok({ value: [...ids].map((id) => ({ id, name: nameOf(id), location: "westeurope" })) });
  }),
  route(
    "BackupProtectedItems_List",
    "GET",
    `${GROUP}/${VAULTS}/{name}/backupProtectedItems`,
    ({ world, path }) => {
      const items = world.backups.filter(({ vault }) => isWithin(path, vault));
      return ok({
        value: items.map(({ vm }) => ({ name: nameOf(vm), properties: { sourceResourceId: vm } })),
      });
    },
  ),
];
