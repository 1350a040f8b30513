/* The library's structs and functions. scripts/headers writes this file from src/capi: do not edit it. */

#ifndef BEQUEST_DECLARATIONS_H
#define BEQUEST_DECLARATIONS_H

#include "quest/include/types.h"

/**
 * A state vector, or a density matrix stored column by column.
 */
typedef struct {
    int isMultithreaded;
    int isGpuAccelerated;
    int isDistributed;
    int rank;
    int numNodes;
    int logNumNodes;
    int isDensityMatrix;
    int numQubits;
    qindex numAmps;
    qindex logNumAmps;
    qindex numAmpsPerNode;
    qindex logNumAmpsPerNode;
    qindex logNumColsPerNode;
    /**
     * This node's amplitudes, or the host's copy of `gpuAmps`.
     */
    qcomp *cpuAmps;
    qcomp *gpuAmps;
    /**
     * Identifies the register. It does not point to memory.
     */
    qcomp *cpuCommBuffer;
    /**
     * Does not point to memory.
     */
    qcomp *gpuCommBuffer;
} Qureg;

/**
 * A product of Paulis on up to 64 qubits, two bits to each (I, X, Y, Z are 0 to 3), with qubit 0 lowest.
 */
typedef struct {
    unsigned long long lowPaulis;
    unsigned long long highPaulis;
} PauliStr;

/**
 * A weighted sum of Pauli strings.
 */
typedef struct {
    qindex numTerms;
    PauliStr *strings;
    qcomp *coeffs;
    int *isApproxHermitian;
} PauliStrSum;

/**
 * A diagonal matrix on all of a register's qubits, which may be distributed as a register is.
 */
typedef struct {
    int numQubits;
    qindex numElems;
    int isGpuAccelerated;
    int isMultithreaded;
    int isDistributed;
    qindex numElemsPerNode;
    int *isApproxUnitary;
    int *isApproxHermitian;
    int *isApproxNonZero;
    int *isStrictlyNonNegative;
    int *wasGpuSynced;
    qcomp *cpuElems;
    qcomp *gpuElems;
} FullStateDiagMatr;

/**
 * A linear map on the stacked columns of a density matrix. After writing to `cpuElems`, call `syncSuperOp`.
 */
typedef struct {
    int numQubits;
    qindex numRows;
    qcomp **cpuElems;
    qcomp *cpuElemsFlat;
    qcomp *gpuElemsFlat;
    int *wasGpuSynced;
} SuperOp;

/**
 * A channel given by its Kraus operators. After writing to `matrices`, call `syncKrausMap`.
 */
typedef struct {
    int numQubits;
    int numMatrices;
    qindex numRows;
    qcomp ***matrices;
    SuperOp superop;
    int *isApproxCPTP;
} KrausMap;

/**
 * A diagonal matrix on any number of qubits. After writing to `cpuElems`, call `syncDiagMatr`.
 */
typedef struct {
    int numQubits;
    qindex numElems;
    int *isApproxUnitary;
    int *isApproxHermitian;
    int *isApproxNonZero;
    int *isStrictlyNonNegative;
    int *wasGpuSynced;
    qcomp *cpuElems;
    qcomp *gpuElems;
} DiagMatr;

/**
 * The deployments that registers may use.
 */
typedef struct {
    bool isMultithreaded;
    bool isGpuAccelerated;
    bool isDistributed;
    bool isMpiUserOwned;
    bool isCuQuantumEnabled;
    int isGpuSharingEnabled;
    int isMpiGpuAware;
    int rank;
    int numNodes;
} QuESTEnv;

/**
 * A one-qubit matrix, held by value.
 */
typedef struct {
    int numQubits;
    qindex numRows;
    qcomp elems[2][2];
} CompMatr1;

/**
 * A two-qubit matrix, held by value.
 */
typedef struct {
    int numQubits;
    qindex numRows;
    qcomp elems[4][4];
} CompMatr2;

/**
 * A matrix on any number of qubits. After writing to `cpuElems`, call `syncCompMatr`.
 */
typedef struct {
    int numQubits;
    qindex numRows;
    int *isApproxUnitary;
    int *isApproxHermitian;
    int *wasGpuSynced;
    qcomp **cpuElems;
    qcomp *cpuElemsFlat;
    qcomp *gpuElemsFlat;
} CompMatr;

/**
 * A one-qubit diagonal matrix, held by value.
 */
typedef struct {
    int numQubits;
    qindex numElems;
    qcomp elems[2];
} DiagMatr1;

/**
 * A two-qubit diagonal matrix, held by value.
 */
typedef struct {
    int numQubits;
    qindex numElems;
    qcomp elems[4];
} DiagMatr2;

/**
 * A sparse matrix on all of a register's qubits. It cannot be changed once created.
 */
typedef struct {
    /**
     * The number of qubits.
     */
    int numQubits;
    /**
     * 1 if each rank keeps only its own rows.
     */
    int isDistributed;
    /**
     * 2^numQubits.
     */
    qindex numRows;
    /**
     * The number of rows that this rank keeps.
     */
    qindex numRowsPerNode;
    /**
     * The number of elements over all ranks, once repeated columns are added up and zeros dropped.
     */
    qindex numNonZeros;
    /**
     * Identifies the matrix to the library.
     */
    int *handle;
} SparseMatr;

/**
 * A circuit with its measurements and classical control. It cannot be changed once created.
 */
typedef struct {
    /**
     * The number of qubits, which are numbered in the order of their declaration.
     */
    int numQubits;
    /**
     * The number of classical bits, in the order of their declaration.
     */
    int numBits;
    /**
     * The number of inputs, in the order of their declaration.
     */
    int numParams;
    /**
     * Identifies the program to the library.
     */
    int *handle;
} QasmProgram;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Returns ⟨ψ|str|ψ⟩ or Tr(str·ρ).
 */
qreal calcExpecPauliStr(Qureg qureg, PauliStr str);

/**
 * Returns ⟨ψ|sum|ψ⟩ or Tr(sum·ρ) for a Hermitian `sum`.
 */
qreal calcExpecPauliStrSum(Qureg qureg, PauliStrSum sum);

/**
 * Returns the expectation of a Hermitian diagonal matrix.
 */
qreal calcExpecFullStateDiagMatr(Qureg qureg, FullStateDiagMatr matrix);

/**
 * Returns the expectation of a Hermitian diagonal matrix raised to `exponent`. A fractional exponent needs elements
 * that are not negative.
 */
qreal calcExpecFullStateDiagMatrPower(Qureg qureg, FullStateDiagMatr matrix, qreal exponent);

/**
 * `calcExpecNonHermitianPauliStrSum`: the complex expectation of any `sum`.
 */
void _wrap_calcExpecNonHermitianPauliStrSum(qcomp *out, Qureg qureg, PauliStrSum sum);

/**
 * `calcExpecNonHermitianFullStateDiagMatr`: the complex expectation of any diagonal matrix.
 */
void _wrap_calcExpecNonHermitianFullStateDiagMatr(qcomp *out, Qureg qureg, FullStateDiagMatr matrix);

/**
 * `calcExpecNonHermitianFullStateDiagMatrPower`: the complex expectation of any power of a diagonal matrix.
 */
void _wrap_calcExpecNonHermitianFullStateDiagMatrPower(qcomp *out, Qureg qureg, FullStateDiagMatr matrix, qcomp exponent);

/**
 * Returns the probability of the basis state `index`.
 */
qreal calcProbOfBasisState(Qureg qureg, qindex index);

/**
 * Returns the probability that measuring `qubit` gives `outcome`.
 */
qreal calcProbOfQubitOutcome(Qureg qureg, int qubit, int outcome);

/**
 * Returns the probability that measuring `qubits` gives `outcomes`.
 */
qreal calcProbOfMultiQubitOutcome(Qureg qureg, int *qubits, int *outcomes, int numQubits);

/**
 * Writes the probability of each of the 2^numQubits outcomes of `qubits`. The first qubit is the lowest bit of an
 * outcome's number.
 */
void calcProbsOfAllMultiQubitOutcomes(qreal *outcomeProbs, Qureg qureg, int *qubits, int numQubits);

/**
 * Returns ⟨ψ|ψ⟩, or the real part of Tr(ρ).
 */
qreal calcTotalProb(Qureg qureg);

/**
 * Returns Tr(ρ†ρ), or ⟨ψ|ψ⟩².
 */
qreal calcPurity(Qureg qureg);

/**
 * Returns |⟨a|b⟩|² for two state vectors, or ⟨ψ|ρ|ψ⟩ for one of each kind. Two density matrices are refused.
 */
qreal calcFidelity(Qureg qureg, Qureg other);

/**
 * Returns √(2 - 2|⟨a|b⟩|) for two state vectors, the Hilbert-Schmidt distance for two density matrices, or √(1 -
 * ⟨ψ|ρ|ψ⟩) for one of each.
 */
qreal calcDistance(Qureg qureg, Qureg other);

/**
 * `calcInnerProduct`: ⟨a|b⟩, Tr(A†B), ⟨a|B|a⟩ or ⟨b|A†|b⟩, by the kinds of the two registers.
 */
void _wrap_calcInnerProduct(Qureg qureg, Qureg other, qcomp *out);

/**
 * Returns a new density matrix with `traceOutQubits` traced out. The others keep their order. Destroy it after use.
 */
Qureg calcPartialTrace(Qureg qureg, int *traceOutQubits, int numTraceQubits);

/**
 * As `calcPartialTrace`, given the qubits to keep. The order in which they are listed does not matter.
 */
Qureg calcReducedDensityMatrix(Qureg qureg, int *retainQubits, int numRetainQubits);

/**
 * Creates a channel of `numOperators` Kraus matrices on `numQubits` qubits. It also holds their superoperator, of
 * 16^numQubits elements.
 */
KrausMap createKrausMap(int numQubits, int numOperators);

/**
 * Creates any linear map on `numQubits` qubits of a density matrix: a matrix of 4^numQubits rows, which multiplies
 * the density matrix's columns laid end to end.
 */
SuperOp createSuperOp(int numQubits);

/**
 * Frees a Kraus map and its superoperator.
 */
void destroyKrausMap(KrausMap map);

/**
 * Frees a superoperator.
 */
void destroySuperOp(SuperOp op);

/**
 * Call this after writing to `matrices`, with or without a GPU. It recomputes the superoperator that is applied.
 */
void syncKrausMap(KrausMap map);

/**
 * Call this after writing to `cpuElems`. It updates the GPU's copy.
 */
void syncSuperOp(SuperOp op);

/**
 * Sets every element to `matrices[index][row][column]`, and syncs.
 */
void setKrausMap(KrausMap map, qcomp ***matrices);

/**
 * Sets every element to `matrix[row][column]`, and syncs.
 */
void setSuperOp(SuperOp op, qcomp **matrix);

/**
 * Checks the arguments of `setKrausMap` with an array.
 */
bool _validateParamsToSetKrausMapFromArr(KrausMap map);

/**
 * Checks the arguments of `setSuperOp` with an array.
 */
bool _validateParamsToSetSuperOpFromArr(SuperOp op);

/**
 * Checks the arguments of `setInlineKrausMap`.
 */
bool _validateParamsToSetInlineKrausMap(KrausMap map, int numQubits, int numOps);

/**
 * Checks the arguments of `setInlineSuperOp`.
 */
bool _validateParamsToSetInlineSuperOp(SuperOp op, int numQubits);

/**
 * Checks the arguments of `createInlineKrausMap`.
 */
bool _validateParamsToCreateInlineKrausMap(int numQubits, int numOps);

/**
 * Checks the arguments of `createInlineSuperOp`.
 */
bool _validateParamsToCreateInlineSuperOp(int numQubits);

/**
 * Saves the state as a NumPy `.npy` array with a checksum. An earlier file is replaced only once the new one is whole.
 */
void saveQuregToFile(Qureg qureg, const char *fileName);

/**
 * Creates a register, deployed as suits its size, from a checkpoint or from a complex vector or matrix that NumPy saved.
 */
Qureg createQuregFromFile(const char *fileName);

/**
 * Seeds the generator behind measurement, random states and random Trotter ordering. The same seeds give the same
 * outcomes as QuEST does on Linux. Under MPI every rank calls this, and the seeds of rank 0 are used.
 */
void setQuESTSeeds(unsigned int *seeds, int numSeeds);

/**
 * Seeds the generator afresh from the operating system, as `initQuESTEnv` does.
 */
void setQuESTSeedsToDefault(void);

/**
 * Returns the number of seeds in use.
 */
int getQuESTNumSeeds(void);

/**
 * Writes the `getQuESTNumSeeds()` seeds in use, with which a run can be repeated.
 */
void getQuESTSeeds(unsigned int *seeds);

/**
 * Turns all checks on, as they are at first.
 */
void setQuESTValidationOn(void);

/**
 * Skips numerical checks, such as unitarity. Checks that keep memory safe, and device errors, stay on.
 */
void setQuESTValidationOff(void);

/**
 * Sets the tolerance of numerical checks, such as unitarity. With 0 they are skipped.
 */
void setQuESTValidationEpsilon(qreal epsilon);

/**
 * Restores the tolerance to `QUEST_DEFAULT_VALIDATION_EPSILON`, or else 1e-12 (1e-5 in single precision).
 */
void setQuESTValidationEpsilonToDefault(void);

/**
 * Returns the tolerance of numerical checks.
 */
qreal getQuESTValidationEpsilon(void);

/**
 * Returns 0: wide matrices leave no cache behind on the GPU.
 */
qindex getQuESTGpuCacheSize(void);

/**
 * Does nothing, since there is no such cache.
 */
void clearQuESTGpuCache(void);

/**
 * Applies Z with probability `prob`, which is at most 1/2.
 */
void mixDephasing(Qureg qureg, int target, qreal prob);

/**
 * Applies one of ZI, IZ and ZZ, each with probability `prob`/3. `prob` is at most 3/4.
 */
void mixTwoQubitDephasing(Qureg qureg, int target1, int target2, qreal prob);

/**
 * Applies one of X, Y and Z, each with probability `prob`/3. `prob` is at most 3/4.
 */
void mixDepolarising(Qureg qureg, int target, qreal prob);

/**
 * Applies one of the 15 two-qubit Pauli errors, each with probability `prob`/15. `prob` is at most 15/16.
 */
void mixTwoQubitDepolarising(Qureg qureg, int target1, int target2, qreal prob);

/**
 * Lets `target` decay from 1 to 0 with probability `prob`.
 */
void mixDamping(Qureg qureg, int target, qreal prob);

/**
 * Applies X, Y or Z with the given probabilities, none of which may exceed that of no error.
 */
void mixPaulis(Qureg qureg, int target, qreal probX, qreal probY, qreal probZ);

/**
 * Sets `qureg` to (1 - prob)·qureg + prob·other, where `other` is a density matrix or a state vector.
 */
void mixQureg(Qureg qureg, Qureg other, qreal prob);

/**
 * Takes ρ to Σ KρK† over the operators K of `map`, which must preserve the trace.
 */
void mixKrausMap(Qureg qureg, int *targets, int numTargets, KrausMap map);

/**
 * Applies `superop` to the stacked columns of the part of ρ that belongs to `targets`. It need not be physical.
 */
void mixSuperOp(Qureg qureg, int *targets, int numTargets, SuperOp superop);

/**
 * Creates the smallest full-state diagonal that equals `sum`, whose Paulis must all be I or Z.
 */
FullStateDiagMatr createFullStateDiagMatrFromPauliStrSum(PauliStrSum sum);

/**
 * Sets a full-state diagonal to `sum`, whose Paulis must all be I or Z.
 */
void setFullStateDiagMatrFromPauliStrSum(FullStateDiagMatr matrix, PauliStrSum sum);

/**
 * Sets each element to `func(values)`. Variable `v` is the next `numQubitsPerVar[v]` bits of the element's index,
 * from the lowest, in two's complement if `areSigned` is 1.
 */
void setDiagMatrFromMultiVarFunc(DiagMatr matrix, qcomp (*func)(qindex *values), int *numQubitsPerVar, int numVars, int areSigned);

/**
 * As `setDiagMatrFromMultiVarFunc`. For a large, multithreaded matrix, several threads call `func` at once.
 */
void setFullStateDiagMatrFromMultiVarFunc(FullStateDiagMatr matrix, qcomp (*func)(qindex *values), int *numQubitsPerVar, int numVars, int areSigned);

/**
 * Sets each element to `lists[i0][i1]...`, through `numDims` levels of pointers that end in `qcomp`s. Index `d` is
 * the next `numQubitsPerDim[d]` bits of the element's index, from the lowest.
 */
void setDiagMatrFromMultiDimLists(DiagMatr matrix, void *lists, int *numQubitsPerDim, int numDims);

/**
 * As `setDiagMatrFromMultiDimLists`. Every rank passes the same lists.
 */
void setFullStateDiagMatrFromMultiDimLists(FullStateDiagMatr matrix, void *lists, int *numQubitsPerDim, int numDims);

/**
 * Starts the library, with threads if there are several cores, MPI if it was built in, and a GPU if there is one and
 * `QUEST_GPU` or the build's `QUEST_ENABLE_CUDA` asks for it.
 */
void initQuESTEnv(void);

/**
 * As `initQuESTEnv`. Each flag is 1 to demand that deployment, 0 to forbid it, or -1 for the default.
 */
void initCustomQuESTEnv(int useDistrib, int useGpuAccel, int useMultithread);

/**
 * Finishes all work, reports any failure in it, and ends the library for good.
 */
void finalizeQuESTEnv(void);

/**
 * Runs the queued gates of every register, and waits for all work on the GPU, the program's own included, and
 * for the other nodes.
 */
void syncQuESTEnv(void);

/**
 * Returns 1 from the start of the library to its end, and 0 otherwise.
 */
int isQuESTEnvInit(void);

/**
 * Returns the deployments that registers may use.
 */
QuESTEnv getQuESTEnv(void);

/**
 * Sets whether gates may stay queued between calls, to run many in one sweep: 1 for all registers, 0 for none, or -1
 * for GPU registers alone. Any mode but 1 first runs what is queued. With 1 the program promises to sync before it uses
 * `cpuAmps` or `gpuAmps`; otherwise naming either field keeps gates from being queued on its device.
 */
void setQuESTFusion(int mode);

/**
 * Returns the value last given to `setQuESTNumGpuThreadsPerBlock`, or else the default.
 */
int getQuESTNumGpuThreadsPerBlock(void);

/**
 * Keeps a positive multiple of 32, for programs that tune QuEST. It has no effect: each kernel has its own block size.
 */
void setQuESTNumGpuThreadsPerBlock(int numThreadsPerBlock);

/**
 * Takes what the header has found of how the program reaches the amplitudes. A plug-in may be loaded while gates are
 * queued, and they must run before it looks.
 */
void _noteQuESTAccess(unsigned int access);

/**
 * Sets the function that is told of every error, with the name of the failing call and a message. It may exit, throw,
 * `longjmp` or return. The default prints both and exits.
 */
void setQuESTInputErrorHandler(void (*callback)(const char *func, const char *msg));

/**
 * Returns this thread's latest error message, valid until its next error, or NULL if there has been none.
 */
const char *getQuESTLastError(void);

/**
 * Returns 1 if this thread has had an error since it last called this, and 0 otherwise.
 */
int _takeQuESTErrorFlag(void);

/**
 * Lets the headers report an error of their own.
 */
void _raiseQuESTInputError(const char *function, const char *message);

/**
 * Applies the Hadamard gate, [[1, 1], [1, -1]] / √2.
 */
void applyHadamard(Qureg qureg, int target);

/**
 * As `applyHadamard`, where `control` is 1.
 */
void applyControlledHadamard(Qureg qureg, int control, int target);

/**
 * As `applyHadamard`, where all `controls` are 1.
 */
void applyMultiControlledHadamard(Qureg qureg, int *controls, int numControls, int target);

/**
 * As `applyHadamard`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
 */
void applyMultiStateControlledHadamard(Qureg qureg, int *controls, int *states, int numControls, int target);

/**
 * Applies diag(1, i).
 */
void applyS(Qureg qureg, int target);

/**
 * As `applyS`, where `control` is 1.
 */
void applyControlledS(Qureg qureg, int control, int target);

/**
 * As `applyS`, where all `controls` are 1.
 */
void applyMultiControlledS(Qureg qureg, int *controls, int numControls, int target);

/**
 * As `applyS`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
 */
void applyMultiStateControlledS(Qureg qureg, int *controls, int *states, int numControls, int target);

/**
 * Applies diag(1, exp(iπ/4)).
 */
void applyT(Qureg qureg, int target);

/**
 * As `applyT`, where `control` is 1.
 */
void applyControlledT(Qureg qureg, int control, int target);

/**
 * As `applyT`, where all `controls` are 1.
 */
void applyMultiControlledT(Qureg qureg, int *controls, int numControls, int target);

/**
 * As `applyT`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
 */
void applyMultiStateControlledT(Qureg qureg, int *controls, int *states, int numControls, int target);

/**
 * Exchanges the states of two qubits.
 */
void applySwap(Qureg qureg, int qubit1, int qubit2);

/**
 * As `applySwap`, where `control` is 1.
 */
void applyControlledSwap(Qureg qureg, int control, int qubit1, int qubit2);

/**
 * As `applySwap`, where all `controls` are 1.
 */
void applyMultiControlledSwap(Qureg qureg, int *controls, int numControls, int qubit1, int qubit2);

/**
 * As `applySwap`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
 */
void applyMultiStateControlledSwap(Qureg qureg, int *controls, int *states, int numControls, int qubit1, int qubit2);

/**
 * Applies the square root of a swap, which takes |01⟩ to ((1 + i)|01⟩ + (1 - i)|10⟩) / 2.
 */
void applySqrtSwap(Qureg qureg, int qubit1, int qubit2);

/**
 * As `applySqrtSwap`, where `control` is 1.
 */
void applyControlledSqrtSwap(Qureg qureg, int control, int qubit1, int qubit2);

/**
 * As `applySqrtSwap`, where all `controls` are 1.
 */
void applyMultiControlledSqrtSwap(Qureg qureg, int *controls, int numControls, int qubit1, int qubit2);

/**
 * As `applySqrtSwap`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
 */
void applyMultiStateControlledSqrtSwap(Qureg qureg, int *controls, int *states, int numControls, int qubit1, int qubit2);

/**
 * Negates the amplitudes where `target` is 1.
 */
void applyPhaseFlip(Qureg qureg, int target);

/**
 * Negates the amplitudes where both targets are 1.
 */
void applyTwoQubitPhaseFlip(Qureg qureg, int target1, int target2);

/**
 * Negates the amplitudes where all `targets` are 1.
 */
void applyMultiQubitPhaseFlip(Qureg qureg, int *targets, int numTargets);

/**
 * Applies the quantum Fourier transform, |x⟩ → Σ exp(2πixy/N)|y⟩ / √N, or its inverse. The first of `targets` is the
 * lowest bit of x and y.
 */
void applyQuantumFourierTransform(Qureg qureg, int *targets, int numTargets, bool inverse);

/**
 * As `applyQuantumFourierTransform`, on all qubits in order.
 */
void applyFullQuantumFourierTransform(Qureg qureg, bool inverse);

/**
 * Applies a unitary one-qubit matrix.
 */
void applyCompMatr1(Qureg qureg, int target, CompMatr1 matrix);

/**
 * As `applyCompMatr1`, where `control` is 1.
 */
void applyControlledCompMatr1(Qureg qureg, int control, int target, CompMatr1 matrix);

/**
 * As `applyCompMatr1`, where all `controls` are 1.
 */
void applyMultiControlledCompMatr1(Qureg qureg, int *controls, int numControls, int target, CompMatr1 matrix);

/**
 * As `applyCompMatr1`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
 */
void applyMultiStateControlledCompMatr1(Qureg qureg, int *controls, int *states, int numControls, int target, CompMatr1 matrix);

/**
 * Applies a unitary two-qubit matrix. `target1` is the low bit of its row and column numbers.
 */
void applyCompMatr2(Qureg qureg, int target1, int target2, CompMatr2 matrix);

/**
 * As `applyCompMatr2`, where `control` is 1.
 */
void applyControlledCompMatr2(Qureg qureg, int control, int target1, int target2, CompMatr2 matrix);

/**
 * As `applyCompMatr2`, where all `controls` are 1.
 */
void applyMultiControlledCompMatr2(Qureg qureg, int *controls, int numControls, int target1, int target2, CompMatr2 matrix);

/**
 * As `applyCompMatr2`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
 */
void applyMultiStateControlledCompMatr2(Qureg qureg, int *controls, int *states, int numControls, int target1, int target2, CompMatr2 matrix);

/**
 * Applies a unitary matrix to as many `targets` as it has qubits, the first being the lowest bit of its row and column
 * numbers.
 */
void applyCompMatr(Qureg qureg, int *targets, int numTargets, CompMatr matrix);

/**
 * As `applyCompMatr`, where `control` is 1.
 */
void applyControlledCompMatr(Qureg qureg, int control, int *targets, int numTargets, CompMatr matrix);

/**
 * As `applyCompMatr`, where all `controls` are 1.
 */
void applyMultiControlledCompMatr(Qureg qureg, int *controls, int numControls, int *targets, int numTargets, CompMatr matrix);

/**
 * As `applyCompMatr`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
 */
void applyMultiStateControlledCompMatr(Qureg qureg, int *controls, int *states, int numControls, int *targets, int numTargets, CompMatr matrix);

/**
 * Applies a unitary one-qubit diagonal matrix.
 */
void applyDiagMatr1(Qureg qureg, int target, DiagMatr1 matrix);

/**
 * As `applyDiagMatr1`, where `control` is 1.
 */
void applyControlledDiagMatr1(Qureg qureg, int control, int target, DiagMatr1 matrix);

/**
 * As `applyDiagMatr1`, where all `controls` are 1.
 */
void applyMultiControlledDiagMatr1(Qureg qureg, int *controls, int numControls, int target, DiagMatr1 matrix);

/**
 * As `applyDiagMatr1`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
 */
void applyMultiStateControlledDiagMatr1(Qureg qureg, int *controls, int *states, int numControls, int target, DiagMatr1 matrix);

/**
 * Applies a unitary two-qubit diagonal matrix. `target1` is the low bit of an element's number.
 */
void applyDiagMatr2(Qureg qureg, int target1, int target2, DiagMatr2 matrix);

/**
 * As `applyDiagMatr2`, where `control` is 1.
 */
void applyControlledDiagMatr2(Qureg qureg, int control, int target1, int target2, DiagMatr2 matrix);

/**
 * As `applyDiagMatr2`, where all `controls` are 1.
 */
void applyMultiControlledDiagMatr2(Qureg qureg, int *controls, int numControls, int target1, int target2, DiagMatr2 matrix);

/**
 * As `applyDiagMatr2`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
 */
void applyMultiStateControlledDiagMatr2(Qureg qureg, int *controls, int *states, int numControls, int target1, int target2, DiagMatr2 matrix);

/**
 * Applies a unitary diagonal matrix to as many `targets` as it has qubits, the first being the lowest bit of an
 * element's number.
 */
void applyDiagMatr(Qureg qureg, int *targets, int numTargets, DiagMatr matrix);

/**
 * As `applyDiagMatr`, where `control` is 1.
 */
void applyControlledDiagMatr(Qureg qureg, int control, int *targets, int numTargets, DiagMatr matrix);

/**
 * As `applyDiagMatr`, where all `controls` are 1.
 */
void applyMultiControlledDiagMatr(Qureg qureg, int *controls, int numControls, int *targets, int numTargets, DiagMatr matrix);

/**
 * As `applyDiagMatr`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
 */
void applyMultiStateControlledDiagMatr(Qureg qureg, int *controls, int *states, int numControls, int *targets, int numTargets, DiagMatr matrix);

/**
 * As `applyDiagMatr`, with each element raised to `exponent`, which must be real.
 */
void applyDiagMatrPower(Qureg qureg, int *targets, int numTargets, DiagMatr matrix, qcomp exponent);

/**
 * As `applyDiagMatrPower`, where `control` is 1.
 */
void applyControlledDiagMatrPower(Qureg qureg, int control, int *targets, int numTargets, DiagMatr matrix, qcomp exponent);

/**
 * As `applyDiagMatrPower`, where all `controls` are 1.
 */
void applyMultiControlledDiagMatrPower(Qureg qureg, int *controls, int numControls, int *targets, int numTargets, DiagMatr matrix, qcomp exponent);

/**
 * As `applyDiagMatrPower`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
 */
void applyMultiStateControlledDiagMatrPower(Qureg qureg, int *controls, int *states, int numControls, int *targets, int numTargets, DiagMatr matrix, qcomp exponent);

/**
 * Applies a unitary diagonal matrix to all qubits.
 */
void applyFullStateDiagMatr(Qureg qureg, FullStateDiagMatr matrix);

/**
 * As `applyFullStateDiagMatr`, with each element raised to `exponent`, which must be real.
 */
void applyFullStateDiagMatrPower(Qureg qureg, FullStateDiagMatr matrix, qcomp exponent);

/**
 * Applies Pauli X, [[0, 1], [1, 0]], the NOT gate.
 */
void applyPauliX(Qureg qureg, int target);

/**
 * As `applyPauliX`, where `control` is 1.
 */
void applyControlledPauliX(Qureg qureg, int control, int target);

/**
 * As `applyPauliX`, where all `controls` are 1.
 */
void applyMultiControlledPauliX(Qureg qureg, int *controls, int numControls, int target);

/**
 * As `applyPauliX`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
 */
void applyMultiStateControlledPauliX(Qureg qureg, int *controls, int *states, int numControls, int target);

/**
 * Applies Pauli Y, [[0, -i], [i, 0]].
 */
void applyPauliY(Qureg qureg, int target);

/**
 * As `applyPauliY`, where `control` is 1.
 */
void applyControlledPauliY(Qureg qureg, int control, int target);

/**
 * As `applyPauliY`, where all `controls` are 1.
 */
void applyMultiControlledPauliY(Qureg qureg, int *controls, int numControls, int target);

/**
 * As `applyPauliY`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
 */
void applyMultiStateControlledPauliY(Qureg qureg, int *controls, int *states, int numControls, int target);

/**
 * Applies Pauli Z, diag(1, -1).
 */
void applyPauliZ(Qureg qureg, int target);

/**
 * As `applyPauliZ`, where `control` is 1.
 */
void applyControlledPauliZ(Qureg qureg, int control, int target);

/**
 * As `applyPauliZ`, where all `controls` are 1.
 */
void applyMultiControlledPauliZ(Qureg qureg, int *controls, int numControls, int target);

/**
 * As `applyPauliZ`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
 */
void applyMultiStateControlledPauliZ(Qureg qureg, int *controls, int *states, int numControls, int target);

/**
 * Applies Pauli X to each of `targets`.
 */
void applyMultiQubitNot(Qureg qureg, int *targets, int numTargets);

/**
 * As `applyMultiQubitNot`, where `control` is 1.
 */
void applyControlledMultiQubitNot(Qureg qureg, int control, int *targets, int numTargets);

/**
 * As `applyMultiQubitNot`, where all `controls` are 1.
 */
void applyMultiControlledMultiQubitNot(Qureg qureg, int *controls, int numControls, int *targets, int numTargets);

/**
 * As `applyMultiQubitNot`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
 */
void applyMultiStateControlledMultiQubitNot(Qureg qureg, int *controls, int *states, int numControls, int *targets, int numTargets);

/**
 * Applies each Pauli of `str` to its qubit.
 */
void applyPauliStr(Qureg qureg, PauliStr str);

/**
 * As `applyPauliStr`, where `control` is 1.
 */
void applyControlledPauliStr(Qureg qureg, int control, PauliStr str);

/**
 * As `applyPauliStr`, where all `controls` are 1.
 */
void applyMultiControlledPauliStr(Qureg qureg, int *controls, int numControls, PauliStr str);

/**
 * As `applyPauliStr`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
 */
void applyMultiStateControlledPauliStr(Qureg qureg, int *controls, int *states, int numControls, PauliStr str);

/**
 * Applies exp(-i·angle/2·X).
 */
void applyRotateX(Qureg qureg, int target, qreal angle);

/**
 * As `applyRotateX`, where `control` is 1.
 */
void applyControlledRotateX(Qureg qureg, int control, int target, qreal angle);

/**
 * As `applyRotateX`, where all `controls` are 1.
 */
void applyMultiControlledRotateX(Qureg qureg, int *controls, int numControls, int target, qreal angle);

/**
 * As `applyRotateX`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
 */
void applyMultiStateControlledRotateX(Qureg qureg, int *controls, int *states, int numControls, int target, qreal angle);

/**
 * Applies exp(-i·angle/2·Y).
 */
void applyRotateY(Qureg qureg, int target, qreal angle);

/**
 * As `applyRotateY`, where `control` is 1.
 */
void applyControlledRotateY(Qureg qureg, int control, int target, qreal angle);

/**
 * As `applyRotateY`, where all `controls` are 1.
 */
void applyMultiControlledRotateY(Qureg qureg, int *controls, int numControls, int target, qreal angle);

/**
 * As `applyRotateY`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
 */
void applyMultiStateControlledRotateY(Qureg qureg, int *controls, int *states, int numControls, int target, qreal angle);

/**
 * Applies exp(-i·angle/2·Z).
 */
void applyRotateZ(Qureg qureg, int target, qreal angle);

/**
 * As `applyRotateZ`, where `control` is 1.
 */
void applyControlledRotateZ(Qureg qureg, int control, int target, qreal angle);

/**
 * As `applyRotateZ`, where all `controls` are 1.
 */
void applyMultiControlledRotateZ(Qureg qureg, int *controls, int numControls, int target, qreal angle);

/**
 * As `applyRotateZ`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
 */
void applyMultiStateControlledRotateZ(Qureg qureg, int *controls, int *states, int numControls, int target, qreal angle);

/**
 * Applies exp(-i·angle/2·(xX + yY + zZ)), where (x, y, z) is the axis scaled to length 1.
 */
void applyRotateAroundAxis(Qureg qureg, int target, qreal angle, qreal axisX, qreal axisY, qreal axisZ);

/**
 * As `applyRotateAroundAxis`, where `control` is 1.
 */
void applyControlledRotateAroundAxis(Qureg qureg, int control, int target, qreal angle, qreal axisX, qreal axisY, qreal axisZ);

/**
 * As `applyRotateAroundAxis`, where all `controls` are 1.
 */
void applyMultiControlledRotateAroundAxis(Qureg qureg, int *controls, int numControls, int target, qreal angle, qreal axisX, qreal axisY, qreal axisZ);

/**
 * As `applyRotateAroundAxis`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
 */
void applyMultiStateControlledRotateAroundAxis(Qureg qureg, int *controls, int *states, int numControls, int target, qreal angle, qreal axisX, qreal axisY, qreal axisZ);

/**
 * Applies exp(-i·angle/2·str).
 */
void applyPauliGadget(Qureg qureg, PauliStr str, qreal angle);

/**
 * As `applyPauliGadget`, where `control` is 1.
 */
void applyControlledPauliGadget(Qureg qureg, int control, PauliStr str, qreal angle);

/**
 * As `applyPauliGadget`, where all `controls` are 1.
 */
void applyMultiControlledPauliGadget(Qureg qureg, int *controls, int numControls, PauliStr str, qreal angle);

/**
 * As `applyPauliGadget`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
 */
void applyMultiStateControlledPauliGadget(Qureg qureg, int *controls, int *states, int numControls, PauliStr str, qreal angle);

/**
 * As `applyPauliGadget`, with a complex `angle`. The state is not renormalised.
 */
void applyNonUnitaryPauliGadget(Qureg qureg, PauliStr str, qcomp angle);

/**
 * Applies exp(-i·angle/2·Z⊗…⊗Z) to `targets`.
 */
void applyPhaseGadget(Qureg qureg, int *targets, int numTargets, qreal angle);

/**
 * As `applyPhaseGadget`, where `control` is 1.
 */
void applyControlledPhaseGadget(Qureg qureg, int control, int *targets, int numTargets, qreal angle);

/**
 * As `applyPhaseGadget`, where all `controls` are 1.
 */
void applyMultiControlledPhaseGadget(Qureg qureg, int *controls, int numControls, int *targets, int numTargets, qreal angle);

/**
 * As `applyPhaseGadget`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
 */
void applyMultiStateControlledPhaseGadget(Qureg qureg, int *controls, int *states, int numControls, int *targets, int numTargets, qreal angle);

/**
 * Multiplies by exp(i·angle) where `target` is 1.
 */
void applyPhaseShift(Qureg qureg, int target, qreal angle);

/**
 * Multiplies by exp(i·angle) where both targets are 1.
 */
void applyTwoQubitPhaseShift(Qureg qureg, int target1, int target2, qreal angle);

/**
 * Multiplies by exp(i·angle) where all `targets` are 1.
 */
void applyMultiQubitPhaseShift(Qureg qureg, int *targets, int numTargets, qreal angle);

/**
 * Starts recording a statevector's gates, and forgets any earlier recording. Each angle argument of a rotation, phase
 * shift or gadget becomes one parameter, in call order. Until recording stops, only unitaries may change the state.
 */
void startRecordingQureg(Qureg qureg);

/**
 * Stops recording. Gradients can be calculated until the state next changes.
 */
void stopRecordingQureg(Qureg qureg);

/**
 * Returns the number of parameters in the latest recording, which is the length of a gradient.
 */
qindex getNumRecordedAngles(Qureg qureg);

/**
 * Returns the expectation of a Hermitian sum, and writes its derivative by each recorded angle. The state is left as
 * it is. This needs memory for two more states.
 */
qreal calcGradientOfExpecPauliStrSum(qreal *outGradient, Qureg qureg, PauliStrSum sum);

/**
 * As `calcGradientOfExpecPauliStrSum`, for a Hermitian sparse matrix.
 */
qreal calcGradientOfExpecSparseMatr(qreal *outGradient, Qureg qureg, SparseMatr matrix);

/**
 * Writes the gradient of each sum's expectation as one row of `outJacobian`, which has room for `numSums` times
 * `getNumRecordedAngles(qureg)` numbers.
 */
void calcJacobianOfExpecPauliStrSums(qreal *outJacobian, Qureg qureg, PauliStrSum *sums, int numSums);

/**
 * Sets every amplitude to zero.
 */
void initBlankState(Qureg qureg);

/**
 * Puts every qubit in |0⟩.
 */
void initZeroState(Qureg qureg);

/**
 * Puts every qubit in (|0⟩ + |1⟩) / √2.
 */
void initPlusState(Qureg qureg);

/**
 * Sets `qureg`, of either kind, to the state of the state vector `pure`.
 */
void initPureState(Qureg qureg, Qureg pure);

/**
 * Sets the basis state `stateInd`, whose lowest bit is qubit 0.
 */
void initClassicalState(Qureg qureg, qindex stateInd);

/**
 * Sets stored amplitude j to (2j + (2j + 1)i) / 10, which is of use only in tests.
 */
void initDebugState(Qureg qureg);

/**
 * Sets `qureg`, of either kind, to the pure state with these 2^numQubits amplitudes.
 */
void initArbitraryPureState(Qureg qureg, qcomp *amps);

/**
 * Sets element (r, c) of a density matrix to `amps[r][c]`.
 */
void initArbitraryMixedState(Qureg qureg, qcomp **amps);

/**
 * Sets a normalised pure state, drawn uniformly.
 */
void initRandomPureState(Qureg qureg);

/**
 * Sets a density matrix to an even mixture of `numPureStates` random pure states.
 */
void initRandomMixedState(Qureg qureg, qindex numPureStates);

/**
 * Sets `numAmps` amplitudes of a state vector, from index `startInd`.
 */
void setQuregAmps(Qureg qureg, qindex startInd, qcomp *amps, qindex numAmps);

/**
 * Sets element (startRow + r, startCol + c) of a density matrix to `amps[r][c]`.
 */
void setDensityQuregAmps(Qureg qureg, qindex startRow, qindex startCol, qcomp **amps, qindex numRows, qindex numCols);

/**
 * As `setQuregAmps`, for a density matrix, whose element (r, c) has index r + c·2^numQubits.
 */
void setDensityQuregFlatAmps(Qureg qureg, qindex startInd, qcomp *amps, qindex numAmps);

/**
 * Copies the state of `inQureg`, which has the same size and kind.
 */
void setQuregToClone(Qureg outQureg, Qureg inQureg);

/**
 * Sets `out` to Σ coeffs[i]·inputs[i]. All have the same size, kind and deployment, and `out` may be among `inputs`.
 */
void setQuregToWeightedSum(Qureg out, qcomp *coeffs, Qureg *inputs, int numIn);

/**
 * As `setQuregToWeightedSum`, for density matrices and probabilities that sum to one.
 */
void setQuregToMixture(Qureg out, qreal *probs, Qureg *inputs, int numIn);

/**
 * Scales the state to a total probability of 1, and returns the factor.
 */
qreal setQuregToRenormalized(Qureg qureg);

/**
 * Sets a density matrix to the matrix of `sum`.
 */
void setQuregToPauliStrSum(Qureg qureg, PauliStrSum sum);

/**
 * As `calcPartialTrace`, into the existing density matrix `out`.
 */
void setQuregToPartialTrace(Qureg out, Qureg input, int *traceOutQubits, int numTraceQubits);

/**
 * As `calcReducedDensityMatrix`, into the existing density matrix `out`.
 */
void setQuregToReducedDensityMatrix(Qureg out, Qureg input, int *retainQubits, int numRetainQubits);

/**
 * Creates a dense matrix on `numQubits` qubits.
 */
CompMatr createCompMatr(int numQubits);

/**
 * Creates a diagonal matrix on `numQubits` qubits.
 */
DiagMatr createDiagMatr(int numQubits);

/**
 * Creates a diagonal matrix on all the qubits of a register, deployed as a state vector of that size would be.
 */
FullStateDiagMatr createFullStateDiagMatr(int numQubits);

/**
 * Creates a full-state diagonal with a chosen deployment. Each flag is 1, 0, or -1 for automatic.
 */
FullStateDiagMatr createCustomFullStateDiagMatr(int numQubits, int useDistrib, int useGpuAccel, int useMultithread);

/**
 * Frees a dense matrix. Gates that were already applied with it are not affected.
 */
void destroyCompMatr(CompMatr matrix);

/**
 * Frees a diagonal matrix.
 */
void destroyDiagMatr(DiagMatr matrix);

/**
 * Frees a full-state diagonal.
 */
void destroyFullStateDiagMatr(FullStateDiagMatr matrix);

/**
 * Call this after writing to `cpuElems`. It updates the GPU's copy, and forgets whether the matrix was unitary.
 */
void syncCompMatr(CompMatr matrix);

/**
 * Call this after writing to `cpuElems`. It updates the GPU's copy, and forgets the matrix's known properties.
 */
void syncDiagMatr(DiagMatr matrix);

/**
 * Call this on every rank after writing to `cpuElems`, which holds that rank's `numElemsPerNode` elements.
 */
void syncFullStateDiagMatr(FullStateDiagMatr matrix);

/**
 * Sets every element to `elems[row][column]`, and syncs.
 */
void setCompMatr(CompMatr matrix, qcomp **elems);

/**
 * Sets the whole diagonal to `elems`, and syncs.
 */
void setDiagMatr(DiagMatr matrix, qcomp *elems);

/**
 * Sets `numElems` diagonal elements from index `startInd`, and syncs them. Every rank passes the same arguments.
 */
void setFullStateDiagMatr(FullStateDiagMatr matrix, qindex startInd, qcomp *elems, qindex numElems);

/**
 * Checks the rows given to `caller`.
 */
bool _validateNewNestedElemsPtrNotNull(qcomp **rows, int numQubits, const char *caller);

/**
 * Checks the elements given to `caller`.
 */
bool _validateNewElemsPtrNotNull(qcomp *elems, const char *caller);

/**
 * Checks the arguments of `setCompMatr` with an array.
 */
bool _validateParamsToSetCompMatrFromArr(CompMatr matrix);

/**
 * Checks the arguments of `setInlineCompMatr`.
 */
bool _validateParamsToSetInlineCompMatr(CompMatr matrix, int numQubits);

/**
 * Checks the arguments of `setInlineDiagMatr`.
 */
bool _validateParamsToSetInlineDiagMatr(DiagMatr matrix, int numQubits);

/**
 * Checks the arguments of `setInlineFullStateDiagMatr`.
 */
bool _validateParamsToSetInlineFullStateDiagMatr(FullStateDiagMatr matrix, qindex startInd, qindex numElems);

/**
 * Checks the arguments of `createInlineCompMatr`.
 */
bool _validateParamsToCreateInlineCompMatr(int numQubits);

/**
 * Checks the arguments of `createInlineDiagMatr`.
 */
bool _validateParamsToCreateInlineDiagMatr(int numQubits);

/**
 * Measures `target`, and returns 0 or 1.
 */
int applyQubitMeasurement(Qureg qureg, int target);

/**
 * As `applyQubitMeasurement`, and writes the probability that the outcome had.
 */
int applyQubitMeasurementAndGetProb(Qureg qureg, int target, qreal *probability);

/**
 * Collapses `target` to `outcome`, and returns the probability that it had, which must exceed the validation epsilon.
 */
qreal applyForcedQubitMeasurement(Qureg qureg, int target, int outcome);

/**
 * Measures `qubits`, and returns their outcomes as the bits of a number, the first lowest.
 */
qindex applyMultiQubitMeasurement(Qureg qureg, int *qubits, int numQubits);

/**
 * As `applyMultiQubitMeasurement`, and writes the probability that the outcomes had together.
 */
qindex applyMultiQubitMeasurementAndGetProb(Qureg qureg, int *qubits, int numQubits, qreal *probability);

/**
 * As `applyForcedQubitMeasurement`, for several qubits at once.
 */
qreal applyForcedMultiQubitMeasurement(Qureg qureg, int *qubits, int *outcomes, int numQubits);

/**
 * Clears the amplitudes where `target` is not `outcome`, and does not renormalise.
 */
void applyQubitProjector(Qureg qureg, int target, int outcome);

/**
 * Clears the amplitudes where any of `qubits` differs from its entry of `outcomes`, and does not renormalise.
 */
void applyMultiQubitProjector(Qureg qureg, int *qubits, int *outcomes, int numQubits);

/**
 * Writes `numShots` independent measurements of `qubits`, the first of which is an outcome's lowest bit. The state is
 * left as it is. Every rank gets the same outcomes. This is not part of QuEST.
 */
void sampleQureg(qindex *outOutcomes, Qureg qureg, const int *qubits, int numQubits, qindex numShots);

/**
 * As `initCustomQuESTEnv`. If `userOwnsMpi`, the program has called `MPI_Init`, and will call `MPI_Finalize` after
 * `finalizeQuESTEnv`.
 */
void initCustomMpiQuESTEnv(int useDistrib, bool userOwnsMpi, int useGpuAccel, int useMultithread);

#if defined(BEQUEST_HAS_MPI_COMM)
/**
 * As `initCustomMpiQuESTEnv` in a program that owns MPI, but on the ranks of `questComm` alone, which is duplicated.
 * It is declared when `QUEST_ENABLE_SUBCOMM` is on.
 */
void initCustomMpiCommQuESTEnv(MPI_Comm questComm, int useGpuAccel, int useMultithread);
#endif

/**
 * Left-multiplies by the operator of `applyCompMatr1`.
 */
void leftapplyCompMatr1(Qureg qureg, int target, CompMatr1 matrix);

/**
 * Right-multiplies by the operator of `applyCompMatr1`.
 */
void rightapplyCompMatr1(Qureg qureg, int target, CompMatr1 matrix);

/**
 * Left-multiplies by the operator of `applyCompMatr2`.
 */
void leftapplyCompMatr2(Qureg qureg, int target1, int target2, CompMatr2 matrix);

/**
 * Right-multiplies by the operator of `applyCompMatr2`.
 */
void rightapplyCompMatr2(Qureg qureg, int target1, int target2, CompMatr2 matrix);

/**
 * Left-multiplies by the operator of `applyCompMatr`.
 */
void leftapplyCompMatr(Qureg qureg, int *targets, int numTargets, CompMatr matrix);

/**
 * Right-multiplies by the operator of `applyCompMatr`.
 */
void rightapplyCompMatr(Qureg qureg, int *targets, int numTargets, CompMatr matrix);

/**
 * Left-multiplies by the operator of `applyDiagMatr1`.
 */
void leftapplyDiagMatr1(Qureg qureg, int target, DiagMatr1 matrix);

/**
 * Right-multiplies by the operator of `applyDiagMatr1`.
 */
void rightapplyDiagMatr1(Qureg qureg, int target, DiagMatr1 matrix);

/**
 * Left-multiplies by the operator of `applyDiagMatr2`.
 */
void leftapplyDiagMatr2(Qureg qureg, int target1, int target2, DiagMatr2 matrix);

/**
 * Right-multiplies by the operator of `applyDiagMatr2`.
 */
void rightapplyDiagMatr2(Qureg qureg, int target1, int target2, DiagMatr2 matrix);

/**
 * Left-multiplies by the operator of `applyDiagMatr`.
 */
void leftapplyDiagMatr(Qureg qureg, int *targets, int numTargets, DiagMatr matrix);

/**
 * Right-multiplies by the operator of `applyDiagMatr`.
 */
void rightapplyDiagMatr(Qureg qureg, int *targets, int numTargets, DiagMatr matrix);

/**
 * Left-multiplies by the operator of `applyDiagMatrPower`.
 */
void leftapplyDiagMatrPower(Qureg qureg, int *targets, int numTargets, DiagMatr matrix, qcomp exponent);

/**
 * Right-multiplies by the operator of `applyDiagMatrPower`.
 */
void rightapplyDiagMatrPower(Qureg qureg, int *targets, int numTargets, DiagMatr matrix, qcomp exponent);

/**
 * Left-multiplies by the operator of `applyFullStateDiagMatr`.
 */
void leftapplyFullStateDiagMatr(Qureg qureg, FullStateDiagMatr matrix);

/**
 * Right-multiplies by the operator of `applyFullStateDiagMatr`.
 */
void rightapplyFullStateDiagMatr(Qureg qureg, FullStateDiagMatr matrix);

/**
 * Left-multiplies by the operator of `applyFullStateDiagMatrPower`.
 */
void leftapplyFullStateDiagMatrPower(Qureg qureg, FullStateDiagMatr matrix, qcomp exponent);

/**
 * Right-multiplies by the operator of `applyFullStateDiagMatrPower`.
 */
void rightapplyFullStateDiagMatrPower(Qureg qureg, FullStateDiagMatr matrix, qcomp exponent);

/**
 * Left-multiplies by the operator of `applySwap`.
 */
void leftapplySwap(Qureg qureg, int qubit1, int qubit2);

/**
 * Right-multiplies by the operator of `applySwap`.
 */
void rightapplySwap(Qureg qureg, int qubit1, int qubit2);

/**
 * Left-multiplies by the operator of `applyPauliX`.
 */
void leftapplyPauliX(Qureg qureg, int target);

/**
 * Right-multiplies by the operator of `applyPauliX`.
 */
void rightapplyPauliX(Qureg qureg, int target);

/**
 * Left-multiplies by the operator of `applyPauliY`.
 */
void leftapplyPauliY(Qureg qureg, int target);

/**
 * Right-multiplies by the operator of `applyPauliY`.
 */
void rightapplyPauliY(Qureg qureg, int target);

/**
 * Left-multiplies by the operator of `applyPauliZ`.
 */
void leftapplyPauliZ(Qureg qureg, int target);

/**
 * Right-multiplies by the operator of `applyPauliZ`.
 */
void rightapplyPauliZ(Qureg qureg, int target);

/**
 * Left-multiplies by the operator of `applyPauliStr`.
 */
void leftapplyPauliStr(Qureg qureg, PauliStr str);

/**
 * Right-multiplies by the operator of `applyPauliStr`.
 */
void rightapplyPauliStr(Qureg qureg, PauliStr str);

/**
 * Left-multiplies by the operator of `applyPauliGadget`.
 */
void leftapplyPauliGadget(Qureg qureg, PauliStr str, qreal angle);

/**
 * Right-multiplies by the operator of `applyPauliGadget`.
 */
void rightapplyPauliGadget(Qureg qureg, PauliStr str, qreal angle);

/**
 * Left-multiplies by the operator of `applyPhaseGadget`.
 */
void leftapplyPhaseGadget(Qureg qureg, int *targets, int numTargets, qreal angle);

/**
 * Right-multiplies by the operator of `applyPhaseGadget`.
 */
void rightapplyPhaseGadget(Qureg qureg, int *targets, int numTargets, qreal angle);

/**
 * Left-multiplies by the operator of `applyMultiQubitNot`.
 */
void leftapplyMultiQubitNot(Qureg qureg, int *targets, int numTargets);

/**
 * Right-multiplies by the operator of `applyMultiQubitNot`.
 */
void rightapplyMultiQubitNot(Qureg qureg, int *targets, int numTargets);

/**
 * Left-multiplies by the operator of `applyQubitProjector`.
 */
void leftapplyQubitProjector(Qureg qureg, int qubit, int outcome);

/**
 * Right-multiplies by the operator of `applyQubitProjector`.
 */
void rightapplyQubitProjector(Qureg qureg, int qubit, int outcome);

/**
 * Left-multiplies by the operator of `applyMultiQubitProjector`.
 */
void leftapplyMultiQubitProjector(Qureg qureg, int *qubits, int *outcomes, int numQubits);

/**
 * Right-multiplies by the operator of `applyMultiQubitProjector`.
 */
void rightapplyMultiQubitProjector(Qureg qureg, int *qubits, int *outcomes, int numQubits);

/**
 * Left-multiplies by `sum`. `workspace` is another register of the same size and kind, and is left holding the old
 * state.
 */
void leftapplyPauliStrSum(Qureg qureg, PauliStrSum sum, Qureg workspace);

/**
 * Right-multiplies by `sum`. `workspace` is another register of the same size and kind, and is left holding the old
 * state.
 */
void rightapplyPauliStrSum(Qureg qureg, PauliStrSum sum, Qureg workspace);

/**
 * Returns the string with `paulis[i]` on qubit `indices[i]`. A Pauli is I, X, Y or Z in either case, or 0 to 3.
 */
PauliStr getPauliStr(const char *paulis, int *indices, int numPaulis);

/**
 * `getPauliStr` for the codes 0 to 3, which stand for I, X, Y and Z.
 */
PauliStr _getPauliStrFromInts(int *paulis, int *indices, int numPaulis);

/**
 * Creates the sum of `coeffs[i]` times `strings[i]`, from copies of both.
 */
PauliStrSum createPauliStrSum(PauliStr *strings, qcomp *coeffs, qindex numTerms);

/**
 * Creates a sum from text with one term a line, such as `0.5+1i XYZI`. The rightmost Pauli is on qubit 0.
 */
PauliStrSum createInlinePauliStrSum(const char *text);

/**
 * Creates a sum from a file with one term a line. The rightmost Pauli is on qubit 0.
 */
PauliStrSum createPauliStrSumFromFile(const char *fileName);

/**
 * Creates a sum from a file with one term a line. The leftmost Pauli is on qubit 0.
 */
PauliStrSum createPauliStrSumFromReversedFile(const char *fileName);

/**
 * Frees a sum. The arrays of one that was built by hand are left to the program.
 */
void destroyPauliStrSum(PauliStrSum sum);

/**
 * Sorts the terms by their Paulis, with I < X < Y < Z and the highest qubit first. Equal strings keep their order.
 */
void sortPauliStrSumLexicographic(PauliStrSum sum);

/**
 * Sorts the terms by falling magnitude of their coefficients. Equal magnitudes keep their order.
 */
void sortPauliStrSumMagnitude(PauliStrSum sum);

/**
 * Reads OpenQASM 2 or 3. The text may include `qelib1.inc` and `stdgates.inc`, which are built in.
 */
QasmProgram createQasmProgram(const char *text);

/**
 * Reads a file of OpenQASM 2 or 3, which may also include the files in its folder.
 */
QasmProgram createQasmProgramFromFile(const char *path);

/**
 * Frees a program.
 */
void destroyQasmProgram(QasmProgram program);

/**
 * Prints a program's registers and inputs, and how many instructions of each kind it has.
 */
void reportQasmProgram(QasmProgram program);

/**
 * Runs one shot on the register's present state, and writes `numBits` values, each 0 or 1, to `outBits`. `params` has
 * the `numParams` values of the inputs. A list with no values may be null.
 */
void applyQasmProgram(Qureg qureg, QasmProgram program, const qreal *params, int *outBits);

/**
 * Runs `numShots` independent shots, each from the register's present state, which is left as it is. It writes
 * `numBits` values for each shot to `outBits`, one shot after another.
 */
void sampleQasmProgram(int *outBits, Qureg qureg, QasmProgram program, const qreal *params, qindex numShots);

/**
 * With 1, each `mix` function on this statevector applies one of its channel's Kraus operators, drawn with its
 * probability. With 0, as at first, they are errors. A density matrix takes whole channels either way.
 */
void setQuregNoiseSampling(Qureg qureg, int isOn);

/**
 * Creates a state vector, deployed as suits its size.
 */
Qureg createQureg(int numQubits);

/**
 * Creates a density matrix, deployed as suits its size.
 */
Qureg createDensityQureg(int numQubits);

/**
 * Creates a state vector that uses every deployment of the environment, whatever its size.
 */
Qureg createForcedQureg(int numQubits);

/**
 * Creates a density matrix that uses every deployment of the environment, whatever its size.
 */
Qureg createForcedDensityQureg(int numQubits);

/**
 * Creates a density matrix if `isDensMatr` is 1, or a state vector if it is 0. Each `use` flag is 1, 0, or -1 to
 * choose by size.
 */
Qureg createCustomQureg(int numQubits, int isDensMatr, int useDistrib, int useGpuAccel, int useMultithread);

/**
 * Creates a register with the same state and deployment as `qureg`.
 */
Qureg createCloneQureg(Qureg qureg);

/**
 * Frees a register. This is allowed after `finalizeQuESTEnv` too.
 */
void destroyQureg(Qureg qureg);

/**
 * Makes the contents of `cpuAmps` the state. Call it after writing to `cpuAmps` of a GPU register, or with fusion on.
 * It discards queued gates, unless the register is on the CPU and the program cannot have written to `cpuAmps`.
 */
void syncQuregToGpu(Qureg qureg);

/**
 * Brings `cpuAmps` up to date. Call it before reading `cpuAmps` of a GPU register, or with fusion on.
 */
void syncQuregFromGpu(Qureg qureg);

/**
 * As `syncQuregToGpu`, for part of `cpuAmps`. Queued gates run first. On the CPU they are an error if the program may
 * have written to `cpuAmps`.
 */
void syncSubQuregToGpu(Qureg qureg, qindex localStartInd, qindex numLocalAmps);

/**
 * As `syncQuregFromGpu`, for part of `cpuAmps`.
 */
void syncSubQuregFromGpu(Qureg qureg, qindex localStartInd, qindex numLocalAmps);

/**
 * `getQuregAmp`: one amplitude of a state vector.
 */
void _wrap_getQuregAmp(qcomp *out, Qureg qureg, qindex index);

/**
 * `getDensityQuregAmp`: one element of a density matrix.
 */
void _wrap_getDensityQuregAmp(qcomp *out, Qureg qureg, qindex row, qindex column);

/**
 * Writes `numAmps` amplitudes of a state vector, from index `startInd`, to `outAmps` on every node.
 */
void getQuregAmps(qcomp *outAmps, Qureg qureg, qindex startInd, qindex numAmps);

/**
 * Writes element (startRow + r, startCol + c) of a density matrix to `outAmps[r][c]` on every node.
 */
void getDensityQuregAmps(qcomp **outAmps, Qureg qureg, qindex startRow, qindex startCol, qindex numRows, qindex numCols);

/**
 * Sends reports to `sink`, or to `stdout` if it is NULL. The C++ header points it at `std::cout`.
 */
void _setQuESTReportSink(void (*sink)(const char *text, size_t length));

/**
 * Prints a string.
 */
void reportStr(const char *text);

/**
 * Prints a number, after `label` and a colon unless the label is empty.
 */
void reportScalar(const char *label, qcomp number);

/**
 * `reportScalar` for a real number.
 */
void _reportScalar_real(const char *label, qreal number);

/**
 * Prints a one-qubit dense matrix.
 */
void reportCompMatr1(CompMatr1 matrix);

/**
 * Prints a two-qubit dense matrix.
 */
void reportCompMatr2(CompMatr2 matrix);

/**
 * Prints a one-qubit diagonal matrix.
 */
void reportDiagMatr1(DiagMatr1 matrix);

/**
 * Prints a two-qubit diagonal matrix.
 */
void reportDiagMatr2(DiagMatr2 matrix);

/**
 * Prints a dense matrix, or its corners if it is large.
 */
void reportCompMatr(CompMatr matrix);

/**
 * Prints a diagonal matrix, or its ends if it is large.
 */
void reportDiagMatr(DiagMatr matrix);

/**
 * Prints a full-state diagonal, or its ends if it is large.
 */
void reportFullStateDiagMatr(FullStateDiagMatr matrix);

/**
 * Prints a superoperator, or its corners if it is large.
 */
void reportSuperOp(SuperOp op);

/**
 * Prints each matrix of a Kraus map.
 */
void reportKrausMap(KrausMap map);

/**
 * Prints a Pauli string, up to its last Pauli that is not I.
 */
void reportPauliStr(PauliStr string);

/**
 * Prints a Pauli sum, or its first and last terms if it is long.
 */
void reportPauliStrSum(PauliStrSum sum);

/**
 * Prints a register's amplitudes, or the first and last if there are many.
 */
void reportQureg(Qureg qureg);

/**
 * Prints a register's size, deployment and memory.
 */
void reportQuregParams(Qureg qureg);

/**
 * Prints the precision, the hardware in use with its SIMD level, the fusion mode, and the largest registers that fit.
 */
void reportQuESTEnv(void);

/**
 * Writes a one-line summary of the deployment to `text`, which has room for 200 characters.
 */
void getQuESTEnvironmentString(char *text);

/**
 * Sets how many rows and columns a report shows before it leaves out the middle: at first 32 and 4. With 0 it shows all.
 */
void setQuESTMaxNumReportedItems(qindex numRows, qindex numCols);

/**
 * Sets how many significant figures a report shows at most: at first 5.
 */
void setQuESTMaxNumReportedSigFigs(int numSigFigs);

/**
 * Sets how many newlines end a report: at first 2. With 0, only one-line reports may be printed.
 */
void setQuESTNumReportedNewlines(int numNewlines);

/**
 * Sets the four characters that reports show for I, X, Y and Z.
 */
void setQuESTReportedPauliChars(const char *paulis);

/**
 * Sets how reports show a Pauli string: 0 for `ZIX`, as at first, or 1 for `X0 Z2`.
 */
void setQuESTReportedPauliStrStyle(int style);

/**
 * Copies a matrix in compressed sparse rows: row r has the columns and values from `rowOffsets[r]` up to
 * `rowOffsets[r + 1]`. Columns may be in any order, and repeated ones add up. Every rank passes the whole matrix.
 */
SparseMatr createSparseMatr(int numQubits, const qindex *rowOffsets, const qindex *columns, const qcomp *values);

/**
 * As `createSparseMatr`, but each rank passes only its own 2^numQubits / numNodes consecutive rows. Its offsets start
 * at 0, and its columns are those of the whole matrix.
 */
SparseMatr createSparseMatrFromLocalRows(int numQubits, const qindex *rowOffsets, const qindex *columns, const qcomp *values);

/**
 * Creates the matrix of a Pauli sum on `numQubits` qubits.
 */
SparseMatr createSparseMatrFromPauliStrSum(PauliStrSum sum, int numQubits);

/**
 * Frees a sparse matrix, and any copy of it on the GPU.
 */
void destroySparseMatr(SparseMatr matrix);

/**
 * Prints a sparse matrix's size and its first elements. Under MPI these come from the rows of rank 0.
 */
void reportSparseMatr(SparseMatr matrix);

/**
 * Returns the expectation of a Hermitian sparse matrix. For a statevector this needs memory for one more state.
 */
qreal calcExpecSparseMatr(Qureg qureg, SparseMatr matrix);

/**
 * Returns the variance <(M - <M>)^2> of a Hermitian sparse matrix, which is never negative. This needs memory for one
 * more state.
 */
qreal calcVarianceSparseMatr(Qureg qureg, SparseMatr matrix);

/**
 * Multiplies a statevector or density matrix from the left by any sparse matrix. This needs memory for one more state.
 */
void leftapplySparseMatr(Qureg qureg, SparseMatr matrix);

/**
 * Applies exp(+i·angle·sum) for a Hermitian `sum`.
 */
void applyTrotterizedPauliStrSumGadget(Qureg qureg, PauliStrSum sum, qreal angle, int order, int reps, bool permuteTerms);

/**
 * As `applyTrotterizedPauliStrSumGadget`, where `control` is 1.
 */
void applyTrotterizedControlledPauliStrSumGadget(Qureg qureg, int control, PauliStrSum sum, qreal angle, int order, int reps, bool permuteTerms);

/**
 * As `applyTrotterizedPauliStrSumGadget`, where all `controls` are 1.
 */
void applyTrotterizedMultiControlledPauliStrSumGadget(Qureg qureg, int *controls, int numControls, PauliStrSum sum, qreal angle, int order, int reps, bool permuteTerms);

/**
 * As `applyTrotterizedPauliStrSumGadget`, where `controls` are in `states`, each 0 or 1. NULL `states` are all 1.
 */
void applyTrotterizedMultiStateControlledPauliStrSumGadget(Qureg qureg, int *controls, int *states, int numControls, PauliStrSum sum, qreal angle, int order, int reps, bool permuteTerms);

/**
 * Multiplies by M = exp(+i·angle·sum) for any `sum` and complex `angle`, giving M|ψ⟩ or MρM†, not renormalised.
 */
void applyTrotterizedNonUnitaryPauliStrSumGadget(Qureg qureg, PauliStrSum sum, qcomp angle, int order, int reps, bool permuteTerms);

/**
 * Applies exp(-i·time·hamil) for a Hermitian `hamil`.
 */
void applyTrotterizedUnitaryTimeEvolution(Qureg qureg, PauliStrSum hamil, qreal time, int order, int reps, bool permuteTerms);

/**
 * Multiplies by exp(-tau·hamil) for a Hermitian `hamil`, on both sides of a density matrix, and does not renormalise.
 */
void applyTrotterizedImaginaryTimeEvolution(Qureg qureg, PauliStrSum hamil, qreal tau, int order, int reps, bool permuteTerms);

/**
 * Evolves a density matrix for `time` under dρ/dt = -i[H, ρ] + Σ γ(JρJ† - {J†J, ρ}/2), where H is `hamil`, each J is
 * one of `jumps`, and γ is its entry of `damps`.
 */
void applyTrotterizedNoisyTimeEvolution(Qureg qureg, PauliStrSum hamil, qreal *damps, PauliStrSum *jumps, int numJumps, qreal time, int order, int reps, bool permuteTerms);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* BEQUEST_DECLARATIONS_H */
