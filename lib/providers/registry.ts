/** The options of `node.startRegistry`. */
export interface RegistryOptions {
  /** Refuses every request that lacks the registry's `credentials`. */
  authentication?: boolean;
}

/** The account of a registry with authentication. */
export interface RegistryCredentials {
  username: string;
  password: string;
}

export interface PushedImage {
  reference: string;
  digest: string;
}

/** A real container registry that a spec has started. */
export interface Registry {
  /** A name that resolves nowhere. Nodes reach the registry as its mirror. */
  readonly host: string;
  /** The file on the node that makes the runtime use it. */
  readonly mirrorFile: { path: string; content: string };
  /** What it accepts when it was started with `authentication`. */
  readonly credentials: RegistryCredentials;
  /** The reference under which nodes ask this registry for `name`, such as "app:1". */
  reference(name: string): string;
  /** Pushes a new busybox image whose file /marker holds `marker`. Pushing a name again moves its tag. */
  push(name: string, marker?: string): Promise<PushedImage>;
  /** Freezes the registry, so that a pull hangs until `resume`. */
  pause(): Promise<void>;
  resume(): Promise<void>;
  stop(): Promise<void>;
}
