/** A long-lived process plans again and again, and must see what the user has mended since. */
const FRESH_MS = 5000;

/** The machines of a map have most of a login in common, so ssh is asked each question once. */
export function shared<Env extends object, Question, Answer>(
  ask: (env: Env, question: Question) => Promise<Answer>,
): (env: Env, question: Question) => Promise<Answer> {
  const asked = new WeakMap<Env, Map<string | undefined, Promise<Answer>>>();
  return (env, question) => {
    const answers = asked.get(env) ?? new Map<string | undefined, Promise<Answer>>();
    asked.set(env, answers);
    const key = JSON.stringify(question);
    const known = answers.get(key);
    if (known) return known;
    const answer = ask(env, question);
    answers.set(key, answer);
    setTimeout(() => answers.delete(key), FRESH_MS).unref();
    return answer;
  };
}
