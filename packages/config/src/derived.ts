// Follows secrets through a template's filters: a password in base64 is as secret as the password.
import type { Json } from "@spindrift/core";
import { namedCredentials } from "./secrets.ts";
import { fromJson } from "./tree.ts";

/** These give the whole of a text in another spelling. Others, such as `split`, may leave out the secret that it holds. */
const RESPELLING =
  /^(base64_(en|de)code|hashutil\.base64_.*|random\.str_encode|upper|lower|title|capitalize|swapcase|reverse|quote|urlencode|e|escape|forceescape|json|tojson|yaml.*|pprint|python|xml|regex_escape)$/;
/** As in the masker. */
const SHORTEST = 4;

export interface Derived {
  made(name: string, from: string, result: Json): void;
  /** What was made of a credential. `late` gives those that only the result shows to be one, by their keys. */
  credentials(late?: () => readonly string[]): string[];
  /** Other spellings of the other secrets. */
  readonly secrets: ReadonlySet<string>;
}

/** The two sets may grow while the template runs. */
export function followSecrets(secrets: ReadonlySet<string>, credentials: ReadonlySet<string>): Derived {
  const found = { credentials: new Set<string>(), secrets: new Set<string>() };
  /** By result, the respelt texts that held no known secret. */
  const others = new Map<string, string>();

  function made(name: string, from: string, result: Json): void {
    if (from.length < SHORTEST) return;
    const isCredential = credentials.has(from) || found.credentials.has(from);
    if (typeof result !== "string") {
      for (const one of isCredential ? namedCredentials(fromJson(result, { file: "" })) : [])
        found.credentials.add(one);
      return;
    }
    if (result.length < SHORTEST || result.includes(from)) return;
    if (isCredential) found.credentials.add(result);
    if (isCredential || !RESPELLING.test(name)) return;
    const isLost = isRespelt(from, result);
    if (holds(credentials, isLost) || holds(found.credentials, isLost)) found.credentials.add(result);
    else if (secrets.has(from) || found.secrets.has(from)) found.secrets.add(result);
    if (!found.credentials.has(result)) others.set(result, from);
  }

  function madeOf(late: () => readonly string[] = () => []): string[] {
    const sources = new Set(others.size > 0 ? late() : []);
    const more: string[] = [];
    for (const [result, from] of others) {
      if (!holds(sources, isRespelt(from, result))) continue;
      sources.add(result);
      more.push(result);
    }
    return [...found.credentials, ...more];
  }

  return { made, credentials: madeOf, secrets: found.secrets };
}

function isRespelt(from: string, result: string): (secret: string) => boolean {
  return (secret) => secret.length >= SHORTEST && from.includes(secret) && !result.includes(secret);
}

function holds(texts: ReadonlySet<string>, fits: (text: string) => boolean): boolean {
  for (const text of texts) if (fits(text)) return true;
  return false;
}
