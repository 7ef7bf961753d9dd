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

type Image = {
  image: string;
  userSpecifiedImage: string;
  runtimeHandler: string;
  annotations: Record<string, string>;
} | null;

export interface SandboxConfig {
  metadata: { name: string; uid: string; namespace: string; attempt: number };
  logDirectory: string;
  portMappings: { protocol: "TCP" | "UDP" | "SCTP"; containerPort: number; hostPort: number; hostIp: string }[];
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
  image: Image;
  mounts: { containerPath: string; image: Image; imageSubPath: string }[];
  devices: { permissions: string }[];
  linux: { resources: Resources | null; securityContext: { apparmor: Profile } | null } | null;
  /** Its number in the CRI's own list of signals, which is not the kernel's. */
  stopSignal: number;
}
