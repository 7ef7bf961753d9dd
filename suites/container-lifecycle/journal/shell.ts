/** The file in which all containers of a pod write down what happens to them. */
export const JOURNAL = "/journal/log";

/** Exists once an instance of a container has set its traps. */
export const BEGAN = "/tmp/began";

/**
 * The functions that every script of a container can use:
 * - `say WHAT` adds the step "NAME WHAT" to the journal, and copies the journal's new lines to the container's log. So a
 *   step in any log comes with all earlier steps of the pod, also those of other containers and instances.
 * - `count STEP` prints how many steps begin so, and `awaits STEP [TIMES]` waits for them.
 * - `pause SECONDS` sleeps, and lets a trap run meanwhile.
 */
export function functionsOf(name: string): string {
  return `say() {
  echo "$EPOCHREALTIME ${name} $*" >>${JOURNAL}
  awk -v shown="$(cat /tmp/shown 2>/dev/null)" 'NR > shown + 0; END { print NR >"/tmp/shown" }' ${JOURNAL} >/proc/1/fd/1
}
count() { grep -c "^[^ ]* $1" ${JOURNAL}; }
pause() { sleep $1 & wait $!; }
awaits() { until [ $(count "$1") -ge \${2:-1} ]; do pause 0.3; done; }`;
}

/** The command of a hook, a probe or an exec, which may come before the container's own script has begun. */
export function commandIn(name: string, script: string): string[] {
  return ["sh", "-c", `${functionsOf(name)}\nuntil [ -e ${BEGAN} ]; do sleep 0.1; done\n${script}`];
}

/** A script that waits until the spec has told the container to go on. */
export function awaitWord(name: string): string {
  return `awaits "${name} is told to go on"`;
}

/** A script for `onTerm` that never exits, and shows how long it lives. */
export const OUTLIVE = "while :; do say beats; sleep 0.4; done";
