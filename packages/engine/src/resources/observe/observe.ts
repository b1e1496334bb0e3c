import type { Diagnostic } from "@spindrift/core";
import { lookAtSite } from "../../remote/ask.ts";
import { groupBy } from "../../runtime/group.ts";
import { providerNamed } from "../../runtime/providers/providers.ts";
import type { Session } from "../../runtime/session.ts";
import type { Work } from "../wanted/load.ts";
import { nameKey } from "./namesakes.ts";
import type { ProviderView, World } from "./observation.ts";
import { look, type Question } from "./provider.ts";

/** A question for each provider that the work names; with `prune` or `searchAll`, for every provider. */
export function questionsAbout(
  { config }: Session,
  { wanted }: Work,
  asked: Pick<Question, "removing" | "examine">,
): Question[] {
  const { prune, searchAll } = asked.examine ?? {};
  const named = new Set(wanted.map(({ config }) => config.provider.id));
  const names = prune ? undefined : wanted.map(({ name }) => name);
  return [...config.providers.keys()]
    .filter((id) => prune || searchAll || named.has(id))
    .map((provider) => ({ ...asked, provider, names }));
}

/** Asks all the providers at once for what the planner will need to know, here or at their sites. */
export async function observe(
  session: Session,
  questions: readonly Question[],
  work: Work | undefined,
  signal: AbortSignal,
): Promise<{ world: World; warnings: Diagnostic[] }> {
  const { dispatcher } = session;
  const byProvider = groupBy(work?.wanted ?? [], ({ config }) => config.provider.id);
  const answers = await Promise.all(
    questions.map(async (question) => {
      const provider = providerNamed(session, question.provider);
      const wanted = byProvider.get(provider.id) ?? [];
      const { sightings, leftovers, verdicts, warnings, ...rest } = dispatcher
        ? await lookAtSite(
            { ...session, dispatcher },
            provider,
            question,
            work && { ...work, wanted },
            signal,
          )
        : await look(session, provider, question, wanted, signal);
      const view: ProviderView = {
        ...rest,
        id: provider.id,
        driver: provider.driver,
        byName: groupBy(sightings, ({ machine }) => nameKey(rest, machine.name)),
        leftovers: new Map(leftovers),
      };
      return { view, verdicts, warnings };
    }),
  );
  return {
    world: {
      providers: new Map(answers.map(({ view }) => [view.id, view])),
      verdicts: new Map(answers.flatMap(({ verdicts }) => verdicts)),
    },
    warnings: answers.flatMap(({ warnings }) => warnings),
  };
}
