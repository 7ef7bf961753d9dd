// The recorded parts of a sandbox's and a container's config. A message that the kubelet has left out is null.
interface Resources {
  cpuPeriod: number;
  cpuQuota: number;
  cpuShares: number;
  memoryLimitInBytes: number;
  cpusetMems: string;
  hugepageLimits: { pageSize: string; limit: number }[];
}

type Profile = { profileType: "RuntimeDefault" | "Unconfined" | "Localhost" } | null;

export interface SandboxConfig {
  metadata: { name: string; uid: string; namespace: string; attempt: number };
  logDirectory: string;
  labels: Record<string, string>;
  annotations: Record<string, string>;
  linux: {
    securityContext: {
      runAsUser: { value: number } | null;
      runAsGroup: { value: number } | null;
      supplementalGroups: number[];
      supplementalGroupsPolicy: "Merge" | "Strict";
      privileged: boolean;
      seccomp: Profile;
    } | null;
    overhead: Resources | null;
    resources: Resources | null;
  } | null;
}

export interface ContainerConfig {
  metadata: { name: string; attempt: number };
  image: { image: string; userSpecifiedImage: string } | null;
  linux: { resources: Resources | null; securityContext: { apparmor: Profile } | null } | null;
  /** Its number in the CRI's own list of signals, which is not the kernel's. */
  stopSignal: number;
}
