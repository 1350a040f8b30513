/* Is linked to a HIP runtime of its own, and asks that one whether a gate failed. */
#include "quest.h"

#include <stdio.h>

int hipGetLastError(void);
const char* hipGetErrorString(int);

int main(void) {
    enum { QUBITS = 16 };
    initQuESTEnv();
    Qureg qureg = createQureg(QUBITS);
    initPlusState(qureg);
    for (int qubit = 1; qubit < QUBITS; qubit++) applyControlledPauliZ(qureg, qubit - 1, qubit), applyHadamard(qureg, qubit);
    qreal probability = calcProbOfQubitOutcome(qureg, QUBITS - 1, 1);
    printf("on the %s, probability %.3f, %s\n", qureg.isGpuAccelerated ? "GPU" : "CPU", probability,
           hipGetErrorString(hipGetLastError()));
    finalizeQuESTEnv();
    return 0;
}
