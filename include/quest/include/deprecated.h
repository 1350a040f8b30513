/* The API of QuEST 3, on top of the current one. docs/switching.md says what it covers. */
#ifndef BEQUEST_DEPRECATED_H
#define BEQUEST_DEPRECATED_H

#include "quest/include/quest.h"

#include <stdlib.h>

#if !QUEST_DISABLE_DEPRECATION_WARNINGS && !(defined(DISABLE_DEPRECATION_WARNINGS) && DISABLE_DEPRECATION_WARNINGS)
#pragma message "The API of QuEST 3 is deprecated. Configure with QUEST_DISABLE_DEPRECATION_WARNINGS=ON to hide this."
#endif

#include "quest/include/version3_types.h"
#include "quest/include/version3_gates.h"
#include "quest/include/version3_registers.h"
#ifdef BEQUEST_ONLY_VERSION_3
#include "quest/include/version3_results.h"
#else
#include "quest/include/version3_standins.h"
#endif

/* These functions took the environment too. */
#define BEQUEST_FIRST(first, ...) first
#define BEQUEST_SECOND(first, second, ...) second
#define BEQUEST_THIRD(first, second, third, ...) third
#define BEQUEST_CREATE(create, ...) ((void) (BEQUEST_SECOND(__VA_ARGS__, 0, ~)), create(BEQUEST_FIRST(__VA_ARGS__, ~)))
#define createQureg(...) BEQUEST_CREATE(createQureg, __VA_ARGS__)
#define createDensityQureg(...) BEQUEST_CREATE(createDensityQureg, __VA_ARGS__)
#define createCloneQureg(...) createCloneQureg(BEQUEST_FIRST(__VA_ARGS__, ~))
#define destroyQureg(...) destroyQureg(BEQUEST_FIRST(__VA_ARGS__, ~))
#define syncQuESTEnv(...) syncQuESTEnv()
#define reportQuESTEnv(...) reportQuESTEnv()
#define seedQuESTDefault(...) setQuESTSeedsToDefault()
#define seedQuEST(env, seeds, numSeeds) _seedQuEST(seeds, sizeof *(seeds), numSeeds)
#define createDiagonalOp(numQubits, env) createFullStateDiagMatr(numQubits)
#define destroyDiagonalOp(op, env) destroyFullStateDiagMatr(op)
#define createDiagonalOpFromPauliHamilFile(path, env) _createDiagonalOpFromFile(path)
#define BEQUEST_WITHOUT_ENV(env, text) getQuESTEnvironmentString(text)
#define getEnvironmentString(...) BEQUEST_THIRD(__VA_ARGS__, BEQUEST_WITHOUT_ENV, getQuESTEnvironmentString, ~)(__VA_ARGS__)

/* Version 4 reused these names. A program that includes QuEST.h means version 3's. */
#ifdef BEQUEST_ONLY_VERSION_3
#define mixKrausMap v3_mixKrausMap
#define calcInnerProduct(bra, ket) toComplex(calcInnerProduct(bra, ket))
#define getAmp(qureg, index) toComplex(getAmp(qureg, index))
#define getDensityAmp(qureg, row, column) toComplex(getDensityAmp(qureg, row, column))
#define calcExpecDiagonalOp(qureg, op) toComplex(calcExpecDiagonalOp(qureg, op))
#define calcDensityInnerProduct(a, b) (toComplex(calcDensityInnerProduct(a, b)).real)
#endif

/* These have no counterpart that takes the same arguments, so a call stops the compiler and says what to use. */
#define BEQUEST_REMOVED(advice) BEQUEST_PRAGMA(GCC error advice)
#define BEQUEST_NO_QASM BEQUEST_REMOVED("Recording QASM was removed in QuEST 4.")
#define BEQUEST_NO_PHASE_FUNC BEQUEST_REMOVED("Use setDiagMatrFromMultiVarFunc and applyDiagMatr.")
#define startRecordingQASM(...) BEQUEST_NO_QASM
#define stopRecordingQASM(...) BEQUEST_NO_QASM
#define clearRecordedQASM(...) BEQUEST_NO_QASM
#define printRecordedQASM(...) BEQUEST_NO_QASM
#define writeRecordedQASMToFile(...) BEQUEST_NO_QASM
#define applyPhaseFunc(...) BEQUEST_NO_PHASE_FUNC
#define applyPhaseFuncOverrides(...) BEQUEST_NO_PHASE_FUNC
#define applyMultiVarPhaseFunc(...) BEQUEST_NO_PHASE_FUNC
#define applyMultiVarPhaseFuncOverrides(...) BEQUEST_NO_PHASE_FUNC
#define applyNamedPhaseFunc(...) BEQUEST_NO_PHASE_FUNC
#define applyNamedPhaseFuncOverrides(...) BEQUEST_NO_PHASE_FUNC
#define applyParamNamedPhaseFunc(...) BEQUEST_NO_PHASE_FUNC
#define applyParamNamedPhaseFuncOverrides(...) BEQUEST_NO_PHASE_FUNC
#define initComplexMatrixN(...) BEQUEST_REMOVED("Use setCompMatr.")
#define getStaticComplexMatrixN(...) BEQUEST_REMOVED("Use createInlineCompMatr.")
#define bindArraysToStackComplexMatrixN(...) BEQUEST_REMOVED("Use createCompMatr and setCompMatr.")
#define applyMultiControlledMatrixN(...) BEQUEST_REMOVED("Use leftapplyCompMatr with the controls in the matrix.")
#define createPauliHamil(...) BEQUEST_REMOVED("Use createPauliStrSum.")
#define initPauliHamil(...) BEQUEST_REMOVED("Use createPauliStrSum.")
#define initDiagonalOp(...) BEQUEST_REMOVED("Use setFullStateDiagMatr.")
#define setDiagonalOpElems(...) BEQUEST_REMOVED("Use setFullStateDiagMatr.")
#define initStateFromAmps(...) BEQUEST_REMOVED("Use initArbitraryPureState.")
#define setAmps(...) BEQUEST_REMOVED("Use setQuregAmps.")
#define setDensityAmps(...) BEQUEST_REMOVED("Use setDensityQuregFlatAmps.")
#define reportState(...) BEQUEST_REMOVED("Use saveQuregToFile.")
#define syncQuESTSuccess(...) BEQUEST_REMOVED("Use MPI_Allreduce.")

#endif
