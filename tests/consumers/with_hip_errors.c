/* Asks HIP's error functions, which it declares itself, whether a gate failed. */
#include "quest.h"

#include <stdio.h>
#include <string.h>

int hipGetLastError(void);
const char* hipGetErrorString(int);

static void ignore(const char* function, const char* message) { (void) function, (void) message; }

int main(void) {
    initQuESTEnv();
    setQuESTInputErrorHandler(ignore);
    Qureg qureg = createQureg(3);
    applyHadamard(qureg, 1);
    if (hipGetLastError() != 0) return 1;
    applyHadamard(qureg, 7);
    if (!strstr(hipGetErrorString(hipGetLastError()), "Invalid target")) return 2;
    if (hipGetLastError() != 0) return 3;
    printf("probability %.3f\n", calcProbOfBasisState(qureg, 2));
    return 0;
}
