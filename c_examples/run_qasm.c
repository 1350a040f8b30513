/* Runs a file of OpenQASM, and prints how often each outcome came up. Bit 0 is on the right. */
#include "quest.h"

#include <stdio.h>
#include <stdlib.h>

static size_t numBits;

static int compareShots(const void* first, const void* second) {
    const int *a = first, *b = second;
    for (size_t bit = numBits; bit-- > 0;)
        if (a[bit] != b[bit]) return a[bit] - b[bit];
    return 0;
}

static void printCounts(int* bits, size_t numShots) {
    qsort(bits, numShots, numBits * sizeof *bits, compareShots);
    for (size_t shot = 0, next = 0; shot < numShots; shot = next) {
        const int* row = bits + shot * numBits;
        while (next < numShots && compareShots(row, bits + next * numBits) == 0) next++;
        for (size_t bit = numBits; bit-- > 0;) putchar('0' + row[bit]);
        printf(" %zu\n", next - shot);
    }
}

static void require(int holds, const char* problem) {
    if (holds) return;
    fprintf(stderr, "%s\nusage: run_qasm FILE [SHOTS [INPUT...]]\n", problem);
    exit(2);
}

int main(int argc, char** argv) {
    require(argc > 1, "Name a file.");
    char* end = NULL;
    qindex numShots = argc > 2 ? strtoll(argv[2], &end, 10) : 1000;
    require(numShots > 0 && !(end && *end), "The number of shots must be a whole number above 0.");

    initQuESTEnv();
    QasmProgram program = createQasmProgramFromFile(argv[1]);
    require(program.numBits > 0, "The program has no bits to count.");
    require(program.numParams == (argc > 3 ? argc - 3 : 0), "Give one value for each of the program's inputs.");
    numBits = (size_t) program.numBits;

    qreal* params = calloc((size_t) argc, sizeof *params);
    int* bits = calloc((size_t) numShots, numBits * sizeof *bits);
    require(params && bits, "There is not enough memory for so many shots.");
    for (int i = 0; i < program.numParams; i++) {
        params[i] = (qreal) strtod(argv[3 + i], &end);
        require(end != argv[3 + i] && !*end, "Each input must be a number.");
    }

    Qureg qureg = createQureg(program.numQubits);
    sampleQasmProgram(bits, qureg, program, params, numShots);
    if (getQuESTEnv().rank == 0) printCounts(bits, (size_t) numShots);

    free(bits);
    free(params);
    destroyQureg(qureg);
    destroyQasmProgram(program);
    finalizeQuESTEnv();
    return 0;
}
