import { DriverError, overlay, type Part, type PartsRequest } from "@spindrift/core";
import * as z from "zod";
import { MINION_FILE } from "../../../api/scripts.ts";
import { addressOf, type Host } from "../../../model/host.ts";
import type { Look } from "../../../model/look.ts";
import { keyFolder } from "../../../model/minion.ts";
import { onDestroy, type Spec } from "../spec.ts";

export interface Removal {
  readonly removesMinion: boolean;
  readonly shutsDown: boolean;
  readonly parts: readonly Part[];
}

/** What a destroy does on the host. Whatever is in `keep` stays. */
export function removalOf(
  host: Host,
  { survey, found }: Look,
  { args, successor, keep = [] }: PartsRequest<Spec> & { readonly keep?: readonly Part[] | undefined },
): Removal {
  const parsed = z.object(onDestroy).safeParse(overlay(host.settings, args));
  if (!parsed.success) {
    const faults = parsed.error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`);
    throw new DriverError(
      "fatal",
      `${host.name} cannot be destroyed with these settings (${faults.join("; ")})`,
    );
  }
  const { remove_config_on_destroy: removes, shutdown_on_destroy: shuts } = parsed.data;
  const isKept = (kind: string): boolean => keep.some((part) => part.kind === kind);
  // Since it was enrolled, the host may have become another minion.
  const id = found?.minion && found.minion === survey.minion.id ? found.minion : undefined;
  const removesMinion = id !== undefined && removes && !isKept("minion");
  const shutsDown = shuts && successor === undefined && !isKept("host");

  const address = addressOf(host.settings);
  const note = `its service, ${MINION_FILE} and its keys in ${keyFolder(survey.minion)}`;
  const parts: Part[] = [
    shutsDown
      ? { kind: "power", id: `of ${address}`, fate: "goes", note: "the host is shut down" }
      : { kind: "host", id: address, fate: "stays" },
  ];
  if (id !== undefined) parts.push({ kind: "minion", id, fate: removesMinion ? "goes" : "stays", note });
  return { removesMinion, shutsDown, parts };
}
