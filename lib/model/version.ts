import semver from "semver";

/** A Kubernetes release. A pre-release such as 1.35.0-rc.1 counts as the release it leads to. */
export class KubernetesVersion {
  readonly major: number;
  readonly minor: number;
  readonly patch: number;
  private readonly text: string;

  private constructor(parsed: semver.SemVer) {
    this.major = parsed.major;
    this.minor = parsed.minor;
    this.patch = parsed.patch;
    this.text = parsed.version;
  }

  /** Reads a full version, with or without a leading v. */
  static parse(text: string): KubernetesVersion | undefined {
    const parsed = semver.parse(text.trim());
    return parsed ? new KubernetesVersion(parsed) : undefined;
  }

  static of(text: string): KubernetesVersion {
    return new KubernetesVersion(new semver.SemVer(text));
  }

  /** Such as "1.34". */
  get series(): string {
    return `${this.major}.${this.minor}`;
  }

  /** Whether this release is in a semver range, such as ">=1.22 <1.31". */
  is(range: string): boolean {
    return semver.satisfies(`${this.series}.${this.patch}`, range);
  }

  /** Negative if this one is older. */
  compare(other: KubernetesVersion): number {
    return semver.compare(this.text, other.text);
  }

  toString(): string {
    return this.text;
  }
}
