/** What the stores that take a connection or a command have answered, so that none is asked twice. */
export interface Stores {
  /** None of them is to be asked. */
  readonly offline: boolean;
}

export function openStores({ offline = false }: { readonly offline?: boolean | undefined }): Stores {
  return { offline };
}
