/** A configuration. The key names a setting, so that a new value for it takes the place of the old one. */
export type Tree = Map<string, Statement>;

export interface Statement {
  line: string;
  readonly children: Tree;
}

export function put(tree: Tree, key: string, line: string): Statement {
  const statement = tree.get(key) ?? { line, children: new Map() };
  statement.line = line;
  tree.set(key, statement);
  return statement;
}

/** The statements whose key starts with these words, each with the rest of its key. */
export function named(tree: Tree | undefined, words: string): [name: string, statement: Statement][] {
  return [...(tree ?? [])]
    .filter(([key]) => key.startsWith(`${words} `))
    .map(([key, statement]) => [key.slice(words.length + 1), statement]);
}

/** What follows the key on its line. */
export const valueAt = (tree: Tree | undefined, key: string): string | undefined =>
  tree?.get(key)?.line.slice(key.length + 1);

/** The statements of `tree` that `other` lacks or words differently. */
export const missingFrom = (other: Tree, tree: Tree): Statement[] =>
  [...tree].filter(([key, { line }]) => other.get(key)?.line !== line).map(([, statement]) => statement);

/** The statements that both trees have, each with its children on either side. */
export function shared(before: Tree, after: Tree): [line: string, before: Tree, after: Tree][] {
  return [...after].flatMap(([key, { line, children }]) => {
    const old = before.get(key);
    return old?.line === line ? [[line, old.children, children]] : [];
  });
}
