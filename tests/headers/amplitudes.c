/* With QUEST_FUSION=on, a program that names cpuAmps never finds it stale, and any other still queues. */
#define _POSIX_C_SOURCE 200809L
#include "quest.h"

#include "check.h"
#include "peek.h"

#include <stdlib.h>
#include <unistd.h>

/* Leaves amplitude 3 at the square root of a half. */
static void entangle(Qureg qureg) {
    initZeroState(qureg);
    syncQuESTEnv();
    applyHadamard(qureg, 0);
    applyControlledPauliX(qureg, 0, 1);
}

static bool queues(Qureg qureg) {
    entangle(qureg);
    return !isNear(peek(qureg)[3], sqrt(0.5), 0);
}

static int countNotices(FILE* log) {
    char line[1000];
    int count = 0;
    for (rewind(log); fgets(line, sizeof line, log); count++) CHECK(strstr(line, "-DQUEST_PLAIN_AMPS") != NULL);
    return count;
}

int main(void) {
    FILE* log = tmpfile();
    if (!log || dup2(fileno(log), STDERR_FILENO) < 0 || setenv("QUEST_FUSION", "on", true)) return 2;
    initCustomQuESTEnv(0, 0, 0);
    setQuESTInputErrorHandler(countError);

    /* A register that is too small to be planned loses no speed. */
    entangle(createQureg(4));
    CHECK(countNotices(log) == 0);
    Qureg qureg = createQureg(14);

#if defined(NAMES_FIELD) && !defined(QUEST_PLAIN_AMPS)
    qcomp* kept = qureg.cpuAmps;
    CHECK(kept == peek(qureg) && !qureg.gpuAmps && !queues(qureg));
    applyPauliZ(qureg, 0);
    CHECK(isNear(kept[3], -sqrt(0.5), 0));
    syncQuregToGpu(qureg);
    CHECK(isNear(calcProbOfQubitOutcome(qureg, 1, 1), 0.5, 0) && countNotices(log) == 1);

    Qureg half = qureg;
    half.numQubits = 1, half.numAmps = 2, half.cpuAmps += 2;
    applyPauliX(half, 0);
    CHECK(isNear(kept[2], -sqrt(0.5), 0));

    setQuESTFusion(1);
    CHECK(queues(qureg));
    setQuESTFusion(-1);
    CHECK(isNear(kept[3], sqrt(0.5), 0));
#else
    CHECK(queues(qureg) && countNotices(log) == 0);
#endif

#ifdef QUEST_PLAIN_AMPS
    qcomp* cpuAmps = qureg.cpuAmps;
    for (qindex i = 0; i < qureg.numAmps; i++) cpuAmps[i] = i == 5;
    syncQuregToGpu(qureg);
    CHECK(isNear(calcProbOfBasisState(qureg, 5), 1, 0));
#elif !defined(NAMES_FIELD)
    syncQuregToGpu(qureg);
    CHECK(isNear(calcProbOfQubitOutcome(qureg, 1, 1), 0.5, 0) && queues(qureg));
    syncSubQuregToGpu(qureg, 0, 2);
    CHECK(isNear(calcProbOfQubitOutcome(qureg, 1, 1), 0.5, 0));
#endif
    return failures != 0;
}
