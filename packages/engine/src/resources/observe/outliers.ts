// A machine that a map entry or an override put in a location which no provider or profile names. A command that has only
// its name would not look there, and would call it absent, so this host keeps a note of where it made it.
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Provider, Settings } from "@spindrift/config";
import { describeError, type Resource, readText, stateHome } from "@spindrift/core";
import * as z from "zod";
import { digest } from "../../runtime/marks/mark.ts";
import { isMachine } from "../../runtime/names.ts";
import { profileLocations } from "../../runtime/providers/providers.ts";
import type { Session } from "../../runtime/session.ts";
import type { ResourceApi } from "../api.ts";
import type { Wanted } from "../wanted/wanted.ts";

const noteSchema = z.object({
  version: z.literal(1),
  scope: z.string(),
  id: z.string(),
  location: z.string(),
});

function folderOf({ config }: Session, { id }: Provider, name: string): string {
  return join(stateHome(config.env), "locations", digest(JSON.stringify([config.directory, id, name]), 32));
}

/** Whether a later command looks there anyway. */
function isUsual(session: Session, provider: Provider, location: string): boolean {
  const { main, profiles } = session.config;
  const ofProfiles = [...profiles.values()].filter((one) => one.provider.id === provider.id);
  const naming = [main, provider.settings, ...ofProfiles.map(({ settings }) => settings)].filter(
    ({ values }) => values.location === location,
  );
  // A setting with no line was passed as data, which the next command may not be given.
  const isData = ({ origin }: Settings): boolean => origin(["location"])?.line === undefined;
  if (naming.some(isData)) return false;
  const own = provider.settings.values.location ?? main.values.location;
  // The next command may not be given `-L` either.
  const named = profileLocations({ ...session, location: undefined }, provider);
  return location === own || named.includes(location);
}

export function noteLocation(
  { session, connection }: ResourceApi,
  wanted: Wanted,
  { scope, id }: Resource,
): void {
  const { provider } = connection;
  const { location } = wanted.values;
  if (!isMachine(wanted) || typeof location !== "string" || isUsual(session, provider, location)) return;
  const folder = folderOf(session, provider, wanted.name);
  const file = join(folder, digest(id, 32));
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(file, JSON.stringify({ version: 1, scope, id, location }));
    renameSync(file, `${file}.json`);
  } catch (error) {
    connection.log.warn(
      `${wanted.name} will be found only with its map, or once a profile names ${location}: ${describeError(error)}`,
    );
  }
}

export function forgetLocation({ session, connection }: ResourceApi, { name, id }: Resource): void {
  const file = join(folderOf(session, connection.provider, name), `${digest(id, 32)}.json`);
  if (existsSync(file)) rmSync(file);
}

type Listing = Awaited<ReturnType<ResourceApi["list"]>>;

/** Adds the noted machines of these names. Each is known by its id, so a namesake in that location is left alone. */
export async function withOutliers(
  api: ResourceApi,
  listing: Listing,
  names: readonly string[],
  detail: boolean,
): Promise<Listing> {
  const { session, connection } = api;
  const isIn = ({ resources }: Listing, note: Pick<Resource, "scope" | "id">): Resource[] =>
    resources.filter(({ scope, id }) => scope === note.scope && id === note.id);
  const notes = names
    .map((name) => folderOf(session, connection.provider, name))
    .filter(existsSync)
    .flatMap((folder) => readdirSync(folder).map((file) => join(folder, file)))
    .filter((file) => file.endsWith(".json"))
    .map(readNote)
    .filter((note) => isIn(listing, note).length === 0);
  if (notes.length === 0) return listing;

  const locations = [...new Set(notes.map(({ location }) => location))];
  const further = await api.list({ names, detail, locations });
  const resources = [...listing.resources, ...notes.flatMap((note) => isIn(further, note))];
  return { ...listing, resources, gaps: listing.gaps.length > 0 ? listing.gaps : further.gaps };
}

function readNote(file: string): z.output<typeof noteSchema> {
  try {
    return noteSchema.parse(JSON.parse(readText(file)));
  } catch (cause) {
    throw new Error(`${file} is damaged, or was written by a newer spindrift. Upgrade, or delete it`, {
      cause,
    });
  }
}
