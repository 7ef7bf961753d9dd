behaviours:
  - file: common/network/networking.go
    behaviour: One pod reaches another over HTTP and UDP
    by: ^Containers lets one pod reach another
  - file: common/network/networking.go
    behaviour: The node reaches a pod over HTTP and UDP
    by: ^Containers lets the node reach a pod
  - file: common/node/configmap.go
    behaviour: A key of a ConfigMap becomes a variable
    by: ^Containers makes a variable of one key of a ConfigMap
  - file: common/node/configmap.go
    behaviour: All keys of a ConfigMap become variables
    by: ^Containers makes variables of a whole ConfigMap
  - file: common/node/configmap.go
    behaviour: A ConfigMap takes an update
    by: ^Containers gives a container the new values of a ConfigMap
  - file: common/node/secrets.go
    behaviour: A key of a Secret becomes a variable
    by: ^Containers makes a variable of one key of a Secret
  - file: common/node/secrets.go
    behaviour: All keys of a Secret become variables
    by: ^Containers makes variables of a whole Secret
  - file: common/node/runtime.go
    behaviour: The termination message comes from its file
    by: ^Containers reads the termination message from its file
  - file: common/node/runtime.go
    behaviour: A user other than root can write the termination message at another path
    by: ^Containers reads the termination message of a user other than root
  - file: common/node/runtime.go
    behaviour: FallbackToLogsOnError takes the end of a failed container's log
    by: ^Containers takes the termination message of a failed container
  - file: common/node/runtime.go
    behaviour: FallbackToLogsOnError gives a container that succeeded no message
    by: ^Containers gives a container that succeeded no termination message
  - file: common/node/runtime.go
    behaviour: FallbackToLogsOnError prefers the file
    by: ^Containers prefers the file to the log
  - file: common/node/runtime.go
    behaviour: The exit code and the restart policy decide the phase, the state and the restart count
    by: ^ContainerLifecycle judges each container by its own exit code
  - file: common/node/containers.go
    behaviour: The image's command runs when the container gives none
    by: ^Containers (runs the image's own command|keeps the entrypoint)
  - file: common/node/containers.go
    behaviour: args takes the place of the image's arguments
    by: ^Containers (runs args in place|keeps the entrypoint)
  - file: common/node/containers.go
    behaviour: command takes the place of the image's entrypoint
    by: ^Containers (runs command without|keeps the entrypoint)
  - file: common/node/containers.go
    behaviour: command and args take the place of both
    by: ^Containers (runs command followed by args|keeps the entrypoint)
  - file: common/node/downwardapi.go
    behaviour: Variables give requests and limits
    by: ^Containers gives a container its requests and limits
  - file: common/node/downwardapi.go
    behaviour: The variable for a limit that is not set gives the node's allocatable
    by: ^Containers gives the node's allocatable
  - file: common/node/downwardapi.go
    behaviour: Variables give hostIP and hostIPs
    by: ^Containers gives (every kind of container its pod's name|the node's addresses as hostIPs)
  - file: common/node/downwardapi.go
    behaviour: A variable gives the pod's UID
    by: ^Containers gives every kind of container its pod's name
  - file: common/node/downwardapi.go
    behaviour: Variables give the pod's name, namespace and IP
    by: ^Containers gives every kind of container its pod's name
  - file: common/node/ephemeral_containers.go
    behaviour: An ephemeral container starts in a running pod
    by: ^Containers starts an ephemeral container in a running pod
  - file: common/node/ephemeral_containers.go
    behaviour: A pod takes a further ephemeral container
    by: ^Containers starts a second ephemeral container
  - file: common/node/kubelet.go
    behaviour: What a container prints is its log
    by: ^Containers serves both outputs
  - file: common/node/kubelet.go
    behaviour: A pod that keeps failing can be deleted
    by: ^Containers deletes a pod whose command always fails
  - file: common/node/kubelet.go
    behaviour: A container that failed has a reason
    by: ^Containers reports each container's exit code
  - file: common/node/kubelet.go
    behaviour: Nothing can be written to a read-only root
    by: ^SecurityContext lets every kind of container write only to its volumes
  - file: common/node/kubelet.go
    behaviour: The hosts file has hostAliases, also on the host's network
    by: ^Containers .*hostAliases
  - file: common/node/kubelet_etc_hosts.go
    behaviour: The kubelet writes the hosts file, except over a container's own or the node's
    by: ^Containers (gives every kind of container a hosts file|leaves the hosts file|gives a pod on the host's network the node's hosts file)
  - file: common/node/pods.go
    behaviour: Variables give the addresses of Services
    by: ^Containers gives a container variables for the Services
  - file: common/node/pods.go
    behaviour: A pod's status has hostIP
    by: ^Containers reports the node's address as hostIP
  - file: common/node/pods.go
    behaviour: An exec runs over WebSocket
    by: ^Containers runs an exec over WebSocket
  - file: common/node/pods.go
    behaviour: A log is served over WebSocket
    by: ^Containers serves a log over WebSocket
  - file: common/node/privileged.go
    behaviour: Privileged operations work in a privileged container alone
    by: ^SecurityContext allows the privileged operations only
  - file: common/node/runtimeclass.go
    behaviour: A pod is refused if its RuntimeClass never existed or was deleted
    by: ^Containers (refuses a pod whose RuntimeClass|schedules and runs a pod by its RuntimeClass)
  - file: common/node/runtimeclass.go
    behaviour: A pod is scheduled by its RuntimeClass, and gets its overhead
    by: ^Containers (schedules and runs a pod by its RuntimeClass|adds the overhead)
  - file: common/node/security_context.go
    behaviour: A container runs as runAsUser, 0 or 65534
    by: ^SecurityContext runs a container as runAsUser
  - file: common/node/security_context.go
    behaviour: A container that is not privileged is denied privileged operations
    by: ^SecurityContext denies root the privileged operations
  - file: common/node/security_context.go
    behaviour: The root can be written unless readOnlyRootFilesystem is true
    by: ^SecurityContext .*readOnlyRootFilesystem
  - file: common/node/security_context.go
    behaviour: A setuid program gains its rights unless allowPrivilegeEscalation is false
    by: ^SecurityContext .*allowPrivilegeEscalation
  - file: common/node/sysctl.go
    behaviour: A pod with an unsafe sysctl does not run unless the node allows it
    by: ^SecurityContext rejects a pod with an unsafe sysctl
  - file: common/node/sysctl.go
    behaviour: A pod with a malformed name of a sysctl is refused
    by: ^SecurityContext refuses a pod with a malformed name
  - file: common/node/sysctl.go
    behaviour: A safe sysctl takes effect, with dots or slashes in its name
    by: ^SecurityContext applies (each safe sysctl|a sysctl whose name)
  - file: common/node/expansion.go
    behaviour: Variables, args and command expand $(VAR)
    by: ^Containers expands \$\(VAR\) in (a variable|args|command)
  - file: e2e_node/pods_lifecycle_termination_test.go
    behaviour: A container that outlasts its grace period ends with 137 and Error
    by: ^Containers reports 137 and Error
  - file: e2e_node/log_path_test.go
    behaviour: Logs lie under /var/log/pods, with links in /var/log/containers
    by: ^Containers (writes the log of each instance|links the log)
  - file: e2e_node/security_context_test.go
    behaviour: Containers share a PID namespace only under shareProcessNamespace
    by: ^SecurityContext .* (its own|one) PID namespace
  - file: e2e_node/pod_hostnamefqdn_test.go
    behaviour: subdomain and setHostnameAsFQDN decide the host name and the FQDN
    by: ^Containers (names a pod's host|keeps a short host name|makes an FQDN)
  - file: e2e_node/pod_hostnamefqdn_test.go
    behaviour: A pod whose host name would pass 64 bytes stays Pending, with a warning
    by: ^Containers leaves a pod Pending, with a warning, when its host name
  - file: e2e_node/pod_host_ips.go
    behaviour: hostIPs has the node's addresses, also on the host's network
    by: ^Containers gives the node's addresses as hostIPs

areas:
  - area: Command, args and variable expansion
    by: ^Containers (runs (the image's own|args|command)|keeps the entrypoint|passes awkward args|expands|leaves a dollar)
  - area: Environment from ConfigMaps, Secrets and Services
    by: ^Containers (?!.*ephemeral).*(ConfigMap|Secret|Service|envFrom|name of a variable)
  - area: Downward API as variables
    by: ^Containers gives .*(as variables|allocatable|containerName)|^Resources with huge pages the downward API
  - area: Variables from files
    by: ^Containers .*fileKeyRef
    gap: No spec has a file that is malformed, or that a sidecar or an ephemeral container reads.
  - area: Exit status and termination messages
    by: ^Containers .*(termination message|exit codes?\b|137 and Error|always fails|command that does not exist)
  - area: Logs and exec
    by: ^Containers (?!.*(rotat|termination message)).*\b(logs?|exec|attaches|forwards)\b
    gap: The alpha option that selects one stream of a log is left out, and so is SPDY.
  - area: Log rotation
    by: ^Containers .*rotat
  - area: Hosts file and host name
    by: ^Containers .*(hosts file|host name|pod's host|DNS|dnsConfig|search domains|resolvConf)
  - area: Pod and host addresses
    by: ^Containers .*(hostIP|node's address| reach |new sandbox its address|ports of the host)
    gap: Traffic stays on one node. A hostPort is followed only as far as the runtime, since the pod network has no plugin for it.
  - area: Ephemeral containers
    by: ^Containers .*ephemeral container
  - area: RuntimeClass
    by: ^Containers .*(RuntimeClass|overhead)
  - area: Security context
    by: ^SecurityContext (?!.*(sysctl|Sysctl|seccomp|AppArmor|hostUsers|procMount))
    gap: SELinux is left out.
  - area: Sysctls
    by: ^SecurityContext .*sysctl
  - area: Seccomp and AppArmor
    by: ^(SecurityContext|Containers asks the runtime) .*(seccomp|AppArmor)
    gap: No AppArmor profile is enforced, since that means loading one into the host's kernel. The annotations from before 1.19 are left out.
  - area: User namespaces and procMount
    by: ^SecurityContext (.* with hostUsers|masks the kernel's|leaves /proc unmasked)
