behaviours:
  - file: common/node/lifecycle_hook.go
    behaviour: An app container's postStart hook arrives by exec, HTTP or HTTPS
    by: "^Hooks for an app container, (runs exec hooks|sends HTTP hooks|opens HTTPS hooks)"
    gap: "busybox cannot serve TLS, so an HTTPS hook is seen to open a handshake and to fall back to HTTP, but not to complete over TLS."
  - file: common/node/lifecycle_hook.go
    behaviour: An app container's preStop hook arrives by exec, HTTP or HTTPS
    by: "^Hooks for an app container, (runs exec hooks|sends HTTP hooks|opens HTTPS hooks)"
    gap: "busybox cannot serve TLS, so an HTTPS hook is seen to open a handshake and to fall back to HTTP, but not to complete over TLS."
  - file: common/node/lifecycle_hook.go
    behaviour: A sidecar's postStart hook arrives by exec, HTTP or HTTPS
    by: "^Hooks for a sidecar, (runs exec hooks|sends HTTP hooks|opens HTTPS hooks)"
    gap: "busybox cannot serve TLS, so an HTTPS hook is seen to open a handshake and to fall back to HTTP, but not to complete over TLS."
  - file: common/node/lifecycle_hook.go
    behaviour: A sidecar's preStop hook arrives by exec, HTTP or HTTPS
    by: "^Hooks for a sidecar, (runs exec hooks|sends HTTP hooks|opens HTTPS hooks)"
    gap: "busybox cannot serve TLS, so an HTTPS hook is seen to open a handshake and to fall back to HTTP, but not to complete over TLS."
  - file: common/node/init_container.go
    behaviour: Init containers come before app containers, under Always and Never
    by: "^ContainerLifecycle with init containers, runs them one at a time|^ContainerLifecycle when an image changes, uses it at an app container's first start"
  - file: common/node/init_container.go
    behaviour: An init container's failure ends a pod that never restarts, before any app container
    by: "^ContainerLifecycle with init containers, fails a pod that may not restart"
  - file: common/node/init_container.go
    behaviour: App containers wait for an init container that keeps failing under Always
    by: "^ContainerLifecycle with init containers, repeats only the one that failed|^ContainerLifecycle .*repeats a failed init container under Always"
  - file: common/node/pods.go
    behaviour: A shorter activeDeadlineSeconds ends a running pod as Failed
    by: "^ContainerLifecycle at activeDeadlineSeconds"
  - file: common/node/pods.go
    behaviour: A pod runs, is deleted with its grace period, and goes
    by: "^ContainerLifecycle on deletion, (sends SIGTERM to all app containers|grants the grace period|removes a pod only once)"
  - file: common/node/pods.go
    behaviour: The labels of a running pod can change
    by: "^ContainerLifecycle learns of a change to a pod's labels"
  - file: common/node/pods.go
    behaviour: The delay between restarts has a cap
    by: "^ContainerLifecycle in a crash loop, stops the delay from growing"
    gap: "The cap is set to 12 s, which needs 1.32. The default of 300 s would take a quarter of an hour to reach."
  - file: common/node/pods.go
    behaviour: A new image begins the delays between restarts anew
    by: "^ContainerLifecycle in a crash loop, begins the delays anew"
  - file: common/node/pods.go
    behaviour: A pod is Ready only when its readiness gates are true
    by: "^ContainerLifecycle makes a pod Ready only while"
  - file: common/node/container_probe.go
    behaviour: A container is left alone while its exec, HTTP, TCP or gRPC liveness probe passes
    by: "^Probes for an app container, leaves it alone"
  - file: common/node/container_probe.go
    behaviour: A container is restarted when its exec liveness probe fails
    by: "^Probes for an app container, leaves it alone while its exec"
  - file: common/node/container_probe.go
    behaviour: A container is restarted when its HTTP or gRPC liveness probe fails
    by: "^Probes for an app container, leaves it alone while its (HTTP|gRPC)"
  - file: common/node/container_probe.go
    behaviour: A container is restarted when its exec liveness probe is too slow
    by: "^Probes for an app container, restarts it when its exec liveness probe outlasts"
  - file: common/node/container_probe.go
    behaviour: A container's restart count never falls
    by: "^Probes for an app container, counts each restart"
  - file: common/node/container_probe.go
    behaviour: A container stays unready while its exec readiness probe is too slow
    by: "^Probes for an app container, keeps it unready while its exec"
  - file: common/node/container_probe.go
    behaviour: The grace period of a liveness or startup probe wins over the pod's
    by: "^Probes for an app container, grants it the grace period of its"
  - file: common/node/container_probe.go
    behaviour: Readiness waits for the probe's initial delay
    by: "^Probes for an app container, waits out the initial delay"
  - file: common/node/container_probe.go
    behaviour: A readiness probe that fails makes a pod unready, without a restart
    by: "^Probes lets Ready follow the readiness probe"
  - file: common/node/container_probe.go
    behaviour: A sidecar is left alone while its exec, HTTP, TCP or gRPC liveness probe passes
    by: "^Probes for a sidecar, leaves it alone"
  - file: common/node/container_probe.go
    behaviour: A sidecar is restarted when its exec, HTTP or gRPC liveness probe fails
    by: "^Probes for a sidecar, leaves it alone while its (exec|HTTP|gRPC)"
  - file: common/node/container_probe.go
    behaviour: A sidecar is restarted when its exec liveness probe is too slow
    by: "^Probes for a sidecar, restarts it when its exec liveness probe outlasts"
  - file: common/node/container_probe.go
    behaviour: A sidecar's HTTP probe follows redirects only within its host
    by: "^Probes for a sidecar, follows an HTTP probe's redirect"
  - file: common/node/container_probe.go
    behaviour: A sidecar's liveness probe begins when its startup probe has passed
    by: "^Probes for a sidecar, holds back its liveness probe"
  - file: common/node/container_probe.go
    behaviour: A sidecar is restarted when its startup probe fails
    by: "^Probes for a sidecar, restarts it when its startup probe reaches"
  - file: common/node/container_probe.go
    behaviour: A sidecar's readiness is probed as soon as its startup probe has passed
    by: "^Probes for a sidecar, probes its readiness at once"
  - file: common/node/container_probe.go
    behaviour: A sidecar's restart count never falls
    by: "^Probes for a sidecar, counts each restart"
  - file: common/node/container_probe.go
    behaviour: A terminating sidecar can turn unready, and is not killed for its liveness probe
    by: "^Hooks for a sidecar, lets readiness turn false"
  - file: common/node/container_probe.go
    behaviour: A sidecar stays unready while its exec readiness probe is too slow
    by: "^Probes for a sidecar, keeps it unready while its exec"
  - file: common/node/container_probe.go
    behaviour: The grace period of a sidecar's liveness or startup probe wins over the pod's
    by: "^Probes for a sidecar, grants it the grace period of its"
  - file: common/node/container_probe.go
    behaviour: A sidecar's readiness waits for the probe's initial delay
    by: "^Probes for a sidecar, waits out the initial delay"
  - file: common/node/container_probe.go
    behaviour: A sidecar's readiness probe that fails causes no restart
    by: "^Probes for a sidecar, keeps the pod unready"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: A new image restarts only its own app container, under every restart policy
    by: "^ContainerLifecycle when an image changes, restarts that app container alone"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: An app container whose image changes during initialisation starts from the new one, in its turn
    by: "^ContainerLifecycle when an image changes, uses it at an app container's first start"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: A container that its startup or liveness probe keeps restarting takes up a new image
    by: "^ContainerLifecycle when an image changes, for an app container, takes the new one"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: A new image has no effect on a terminating app container
    by: "^ContainerLifecycle when an image changes, for an app container, restarts nothing"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: Init containers take turns, and the app container comes last
    by: "^ContainerLifecycle with init containers, runs them one at a time"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: No app container starts after an init container's failure
    by: "^ContainerLifecycle with init containers, fails a pod that may not restart"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: An app container's postStart hook comes after the init containers
    by: "^Hooks for an app container, runs postStart after the init containers"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: Always restarts a container that fails
    by: "^ContainerLifecycle judges each container by its own exit code under Always"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: The next container waits for a postStart hook
    by: "^Hooks for .*, runs postStart after the init containers"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: A missing image holds up an init container and all that follows it
    by: "^ContainerLifecycle with an init container whose image is missing"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: Init containers do not run again for an app container's restart
    by: "^ContainerLifecycle with init containers, repeats only the one that failed, and none"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: A container that ignores SIGTERM is killed when its grace period ends
    by: "^ContainerLifecycle on deletion, grants the grace period"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: The grace period also ends a preStop hook that hangs
    by: "^Hooks gives up on a preStop hook"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: A kill for a startup or liveness probe runs preStop first
    by: "^Hooks for an app container, runs preStop before"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: While preStop runs, the readiness probe goes on and the liveness probe stops
    by: "^Hooks for an app container, lets readiness turn false"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: While preStop runs, a sidecar's liveness probe restarts nothing
    by: "^Hooks for a sidecar, lets readiness turn false"
    gap: "That the probe itself stops is not checked: the kubelets that were run go on probing a sidecar, and ignore the result."
  - file: e2e_node/container_lifecycle_test.go
    behaviour: A finished init container does not run again for a new image
    by: "^ContainerLifecycle when an image changes, uses it at an app container's first start"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: Init containers and sidecars that alternate start in order, and the sidecars keep running
    by: "^ContainerLifecycle with init containers and sidecars, starts each in its turn"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: A new image restarts a sidecar during initialisation, under every restart policy
    by: "^ContainerLifecycle when a sidecar's image changes, restarts it alone while the pod initialises"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: A sidecar does not keep a pod from succeeding under Never
    by: "^ContainerLifecycle with a steady sidecar, stops it and ends as Succeeded .* under Never"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: A sidecar is untouched by the app container's exits under OnFailure and Always
    by: "^ContainerLifecycle with a steady sidecar"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: A new image restarts only its own sidecar, under every restart policy
    by: "^ContainerLifecycle when a sidecar's image changes, restarts it alone in a running pod, under each"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: A missing image holds up a sidecar and all that follows it, under every restart policy
    by: "^ContainerLifecycle with a sidecar whose image is missing"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: Only the sidecar is restarted when it exits under Never
    by: "^ContainerLifecycle with sidecars that exit, restarts them alone under Never"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: A sidecar is restarted again and again, whatever its exit code and the restart policy
    by: "^ContainerLifecycle with sidecars that exit"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: A sidecar waits for an earlier init container that fails, under every restart policy
    by: "^ContainerLifecycle with init containers and sidecars, (repeats|fails)"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: A sidecar runs beside a later init container that fails, under every restart policy
    by: "^ContainerLifecycle with init containers and sidecars, (repeats|fails)"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: What follows a sidecar waits for its startup probe
    by: "^Probes for a sidecar, restarts it when its startup probe reaches"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: A sidecar that its startup or liveness probe keeps restarting takes up a new image
    by: "^ContainerLifecycle when an image changes, for a sidecar, takes the new one"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: A kill for a sidecar's startup or liveness probe runs preStop first
    by: "^Hooks for a sidecar, runs preStop before"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: The app container starts although a sidecar exited once before it had started
    by: "^Probes for a sidecar, starts the app container under"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: Sidecars are stopped last, from the last to the first
    by: "^Hooks with several sidecars starts all preStop hooks together|^ContainerLifecycle when a pod with sidecars ends, stops the sidecars of one that completes"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: A new image has no effect on a terminating sidecar
    by: "^ContainerLifecycle when an image changes, for a sidecar, restarts nothing"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: The preStop hooks of sidecars run side by side, and share one grace period
    by: "^Hooks with several sidecars"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: Deleting a pod whose sidecars have not all started takes no grace period
    by: "^ContainerLifecycle when a pod with sidecars ends, stops the sidecars at once"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: How a sidecar or its hook ends does not keep a pod from succeeding
    by: "^ContainerLifecycle when a pod with sidecars ends, lets one that"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: A pod with sidecars fails when its app container or that one's hook is killed for time
    by: "^ContainerLifecycle when a pod with sidecars ends, fails one whose"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: A new sandbox repeats the order of init containers and sidecars
    by: "^ContainerLifecycle after a lost sandbox, starts init containers and sidecars again"
  - file: e2e_node/container_lifecycle_test.go
    behaviour: A sidecar's new image is taken up after a lost sandbox or a stopped kubelet
    by: "^ContainerLifecycle (after a lost sandbox, starts init containers and sidecars again|when a sidecar's image changes, .* back from a stop)"
  - file: e2e_node/deleted_pods_test.go
    behaviour: Deleting a Pending pod makes it Failed
    by: "^ContainerLifecycle on deletion, ends a pod as Failed that is still Pending"
  - file: e2e_node/deleted_pods_test.go
    behaviour: A deleted pod is Failed after an exit with an error under Always
    by: "^ContainerLifecycle on deletion, ends a pod as Failed whose .* under Always"
  - file: e2e_node/deleted_pods_test.go
    behaviour: A deleted pod is Failed after an exit with an error under OnFailure and Never
    by: "^ContainerLifecycle on deletion, ends a pod as Failed whose .* under (OnFailure|Never)"
  - file: e2e_node/deleted_pods_test.go
    behaviour: A deleted pod is Succeeded after an exit with 0, under every restart policy
    by: "^ContainerLifecycle on deletion, ends a pod as Succeeded"
  - file: e2e_node/terminate_pods_test.go
    behaviour: A missing Secret does not delay a pod's deletion
    by: "^ContainerLifecycle on deletion, removes a pod that waits"
  - file: e2e_node/pod_conditions_test.go
    behaviour: A pod's conditions become true one after the other, with or without init containers
    by: "^ContainerLifecycle turns the conditions"
  - file: e2e_node/pod_conditions_test.go
    behaviour: The conditions that need a volume stay false until its ConfigMap or Secret exists
    by: "^ContainerLifecycle holds back the conditions"

areas:
  - area: Init containers
    by: "^ContainerLifecycle with (an init container|init containers)"
  - area: Sidecars
    by: "^(Hooks|Probes|ContainerLifecycle) .*sidecar"
  - area: Probes
    by: "^Probes "
    gap: "busybox cannot serve TLS, so an HTTPS probe is seen to open a handshake, but not to pass. Hundreds of probes at once are not tried."
  - area: Lifecycle hooks
    by: "^Hooks |^Containers .*stopSignal"
    gap: "busybox cannot serve TLS, so an HTTPS hook is seen to open a handshake and to fall back to HTTP, but not to complete over TLS. A container's own stop signal is followed only as far as the runtime, and no pod is deleted while postStart runs."
  - area: Changing a running pod's image
    by: "^ContainerLifecycle when (an|a sidecar's) image changes"
  - area: Restart back-off
    by: "^ContainerLifecycle in a crash loop"
    gap: "The default cap of 300 s, the reset after ten minutes of running, and the alpha gate that shortens the delays are not checked."
  - area: Per-container restart rules
    by: "^ContainerLifecycle with restart rules"
    gap: The action RestartAllContainers, which is alpha in 1.35, is not checked.
  - area: Pod conditions and generation
    by: "^ContainerLifecycle (.*conditions|leaves a pod that has completed|makes a pod Ready|reports the generation)"
  - area: Deletion and deadlines
    by: "^ContainerLifecycle (on deletion|at activeDeadlineSeconds)"
  - area: Kubelet restart
    by: "^(ContainerLifecycle|Hooks|Probes|NodeStatus) .*(restart of the kubelet|the kubelet (was|is) (down|killed|back))"
    gap: "That Ready and started do not change, which holds from 1.35, is not checked."
  - area: Runtime restart and lost sandboxes
    by: "^ContainerLifecycle (after a lost sandbox|leaves containers running when the runtime)"
    gap: "A few pods are tried, not a full node, and leaked addresses are not counted."
  - area: Runtime faults
    by: "^(RuntimeFaults |ContainerLifecycle (starts a container that was created|leaves containers running when the runtime))"
    gap: "No call of the image service is failed, and the evented PLEG's stream is not cut."
