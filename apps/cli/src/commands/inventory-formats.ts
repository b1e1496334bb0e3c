export const INVENTORY_FORMATS = ["ansible", "ssh-config", "salt-roster"] as const;
export type InventoryFormat = (typeof INVENTORY_FORMATS)[number];
