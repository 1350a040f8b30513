/* A Qureg's cpuAmps, found without naming it, so that a test can see whether gates are still queued. */
#include <string.h>

static inline qcomp* peek(Qureg qureg) {
    qcomp* amps;
    memcpy(&amps, (char*) &qureg + offsetof(Qureg, cpuCommBuffer) - 2 * sizeof amps, sizeof amps);
    return amps;
}
