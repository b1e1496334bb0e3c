import * as z from "zod";

/** There is no service to log in to. What a provider sets is a default for its hosts. */
export const settings = z.object({});

export type Settings = z.output<typeof settings>;
