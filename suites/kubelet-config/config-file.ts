export const CONFIG_FILE = "/var/lib/kubelet/config.yaml";
