// Memory is bounded, and running out of it is an error that changes nothing.
#include "system.hpp"

#include <fstream>
#include <iterator>

namespace {

long residentMiB() { return statusField("VmRSS:") >> 10; }

long numMappings() {
    std::ifstream maps("/proc/self/maps");
    return std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
}

CompMatr cyclicShift(int numQubits) {
    CompMatr matrix = createCompMatr(numQubits);
    for (qindex row = 0; row < matrix.numRows; row++) matrix.cpuElems[row][(row + 1) % matrix.numRows] = 1;
    syncCompMatr(matrix);
    return matrix;
}

Qureg createPlain(int numQubits) { return createCustomQureg(numQubits, 0, 0, 0, 0); }

}  // namespace

CPU_CASE(anEnsembleStaysSmall) {
    start();
    PauliStrSum chain = createInlinePauliStrSum("1 ZZII\n1 IZZI\n1 IIZZ\n.7 XIII\n.7 IXII\n.7 IIXI\n.7 IIIX");
    long before = residentMiB();
    for (int i = 0; i < 200; i++) {
        Qureg q = createQureg(4);
        applyTrotterizedUnitaryTimeEvolution(q, chain, 1, 4, 20, false);
        calcTotalProb(q);
    }
    require(residentMiB() - before < 8, "200 registers of 16 amplitudes took " + std::to_string(residentMiB() - before) + " MiB");
}

CPU_CASE(tinyRegistersAndMatricesTakeNoMappings) {
    start();
    long mappings = numMappings(), before = residentMiB();
    std::vector<std::pair<Qureg, CompMatr>> all(20000);
    for (auto& pair : all) pair = {createQureg(2), createCompMatr(1)};
    for (size_t i = 0; i < all.size(); i += 2) destroyQureg(all[i].first), destroyCompMatr(all[i].second);
    require(numMappings() - mappings < 100, "they took " + std::to_string(numMappings() - mappings) + " mappings");
    require(residentMiB() - before < 60, "they took " + std::to_string(residentMiB() - before) + " MiB");
}

CPU_CASE(tinyObjectsRunOutWithAnError) {
    start();
    leaveRoom(64);
    requireRefusal("memory", [] { while (true) createQureg(2); });
    leaveRoom(64);
    requireRefusal("memory", [] { while (true) createCompMatr(1); });
    leaveRoom(64);
    requireRefusal("memory", [] { while (true) createKrausMap(1, 2); });
    leaveRoom(64);
    requireRefusal("memory", [] { while (true) createInlinePauliStrSum("1 Z"); });
}

CPU_CASE(aQueueIsBoundedInBytes) {
    start();
    Qureg q = createPlain(9);
    scramble(q);
    CompMatr matrix = cyclicShift(5);
    leaveRoom(48);
    for (int g = 0; g < 4000; g++) applyCompMatr(q, {g % 9, (g + 2) % 9, (g + 3) % 9, (g + 5) % 9, (g + 7) % 9}, matrix);
    requireNear(calcTotalProb(q), 1, "the norm", TOL);
}

// The schedule of these gates is larger than the room that is left.
CPU_CASE(aLongGradientNeedsLittleMemory) {
    start();
    Qureg q = createPlain(3);
    Reals gradient(200000);
    startRecordingQureg(q);
    for (size_t i = 0; i < gradient.size(); i++) applyRotateY(q, i % 2, i % 4 < 2 ? 0.5 : -0.5);
    applyRotateY(q, 0, 1), gradient.push_back(0);
    stopRecordingQureg(q);
    PauliStrSum observable = createInlinePauliStrSum("1 Z");
    leaveRoom(48);
    double tolerance = SINGLE ? 0.02 : 1e-9;
    requireNear(calcGradientOfExpecPauliStrSum(gradient.data(), q, observable), std::cos(1), "the expectation", tolerance);
    for (size_t i = 0; i < gradient.size(); i += 999) requireNear(gradient[i], i % 2 ? 0 : -std::sin(1), "a derivative", tolerance);
}

CPU_CASE(aFullRecordingRefusesAGateAndGivesItsRoomBack) {
    start();
    Qureg q = createPlain(5);
    CompMatr matrix = cyclicShift(5);
    leaveRoom(64);
    for (int round = 0; round < 3; round++) {
        initZeroState(q);
        startRecordingQureg(q);
        applyRotateZ(q, 0, 0);
        int applied = 0;
        requireRefusal("memory", [&] { for (;; applied++) applyCompMatr(q, {0, 1, 2, 3, 4}, matrix); });
        require(applied > 500, "only " + std::to_string(applied) + " gates were recorded");
        requireNear(getQuregAmp(q, -applied & 31), 1, "the amplitude that the accepted gates lead to");
        stopRecordingQureg(q);
    }
}

CPU_CASE(aRefusedEvolutionChangesNothing) {
    start();
    Qureg q = createPlain(2);
    PauliStrSum hamiltonian = createInlinePauliStrSum("1 XI\n1 ZZ"), observable = createInlinePauliStrSum("1 Z");
    startRecordingQureg(q);
    applyRotateY(q, 0, 0.3);
    leaveRoom(80);
    requireRefusal("memory", [&] { applyTrotterizedUnitaryTimeEvolution(q, hamiltonian, 5, 1, 5000000, false); });
    stopRecordingQureg(q);
    qreal derivative;
    requireNear(calcGradientOfExpecPauliStrSum(&derivative, q, observable), std::cos(0.3), "the expectation");
    requireNear(derivative, -std::sin(0.3), "the derivative");
}

CASE(anEvolutionThatIsRefusedHalfWayLosesTheRegister) {
    start();
    Qureg q = createQureg(2);
    startRecordingQureg(q);
    applyRotateY(q, 0, 0.3);
    setQuESTValidationOff();
    PauliStrSum unitaryAtFirst = createInlinePauliStrSum("1 X\n1i Z");
    requireRefusal("not unitary", [&] { applyTrotterizedPauliStrSumGadget(q, unitaryAtFirst, 1, 1, 1, false); });
    requireRefusal("lost its state", [&] { calcTotalProb(q); });
}

// Each call needs more than is left, in a different part of the library. Either result is right, but not an abort.
CPU_CASE(largeInputsNeverAbort) {
    start();
    const int numTerms = 600000;
    Qureg vector = createPlain(10), matrix = createCustomQureg(5, 1, 0, 0, 0), spare = createPlain(10), wide = createPlain(22);
    std::vector<PauliStr> strings(numTerms);
    for (int i = 0; i < numTerms; i++) strings[i] = {unsigned(i) * 7919u % 1024, 0};
    PauliStrSum sum = createPauliStrSum(strings, Amps(numTerms, 1e-6)), one = createInlinePauliStrSum("1 Z");
    Ints all(22);
    for (int q = 0; q < 22; q++) all[q] = q;
    Reals reals(1 << 22);
    std::vector<qindex> shots(1 << 22);
    std::vector<PauliStrSum> sums(20000, one);
    std::string text;
    for (int i = 0; i < numTerms; i++) text += "1 XYZ\n";
    initPlusState(wide), calcTotalProb(wide);
    startRecordingQureg(spare);
    for (int i = 0; i < 200; i++) applyRotateX(spare, 0, 1);
    qreal rate = 1;
    const Cases calls{
        {"expectation", [&] { calcExpecPauliStrSum(vector, sum), calcExpecPauliStrSum(matrix, sum); }},
        {"gradient", [&] { calcGradientOfExpecPauliStrSum(reals.data(), spare, sum); }},
        {"evolution", [&] { applyTrotterizedNoisyTimeEvolution(matrix, one, &rate, &sum, 1, 1, 1, 1, false); }},
        {"matrix from a sum", [&] { setQuregToPauliStrSum(matrix, sum); }},
        {"sparse matrix", [&] { createSparseMatrFromPauliStrSum(sum, 12); }},
        {"sorting", [&] { sortPauliStrSumLexicographic(sum); }},
        {"parsing", [&] { createInlinePauliStrSum(text.c_str()); }},
        {"probabilities", [&] { calcProbsOfAllMultiQubitOutcomes(reals.data(), wide, all.data(), 22); }},
        {"measurement", [&] { applyMultiQubitMeasurement(wide, all); }},
        {"shots", [&] { sampleQureg(shots.data(), wide, all.data(), 22, qindex(shots.size())); }},
        {"clone", [&] { createCloneQureg(wide); }},
    };
    for (const Case& call : calls)
        for (long room : {8, 40, 80}) {
            std::string fault = runInChild([&] {
                leaveRoom(room);
                std::string refusal = refusalOf(call.run);
                require(refusal.empty() || refusal.find("memory") != std::string::npos, refusal);
            }).fault();
            require(fault.empty(), call.name + " with " + std::to_string(room) + " MiB: " + fault);
        }
}
