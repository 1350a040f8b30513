// Seeded random programs must give the same numbers and the same state in every mode.
//
//   differential [gpu] [SEED [ROUNDS]]
//
// No slow reference is involved, so the registers are larger and the programs longer than in tests/suite. The baseline
// is one scalar thread with fusion off, or with `gpu` the CPU at its fastest.
#include "cases.hpp"

#include <cmath>
#include <numeric>
#include <random>

using namespace cases;

namespace {

struct Shape {
    int numQubits;
    bool isDensity;
    int numCalls;
};

// The longest overflows the queue of a register that is large enough to be planned.
const std::vector<Shape> CPU_SHAPES = {{7, false, 600}, {12, false, 6000}, {14, false, 600}, {16, false, 300},
                                       {18, false, 150}, {4, true, 1500},  {7, true, 300},   {9, true, 80}};
const std::vector<Shape> GPU_SHAPES = {{7, false, 600}, {14, false, 6000}, {17, false, 500}, {21, false, 300},
                                       {4, true, 300},  {7, true, 500},    {10, true, 150}};

struct Mode {
    const char *gpu, *fusion, *simd, *threads;
};

// A level that the processor lacks falls back to the best that it has.
const std::vector<Mode> CPU_MODES = {
    {"off", "off", "scalar", "1"}, {"off", "on", "scalar", "2"}, {"off", "off", "avx2", "2"}, {"off", "on", "avx2", "1"},
    {"off", "off", "", "1"},       {"off", "auto", "", "2"},     {"off", "on", "", "3"}};
const std::vector<Mode> GPU_MODES = {{"off", "on", "", "4"}, {"on", "on", "", "1"}, {"on", "off", "", "1"}};

class Program {
public:
    Program(Shape shape, unsigned seed) : q(create(shape)), other(create(shape)), random(seed), qubits(shape.numQubits) {
        std::iota(qubits.begin(), qubits.end(), 0);
        setQuESTSeeds(std::vector<unsigned>{seed});
        for (int t : qubits) applyRotateAroundAxis(q, t, uniform(), uniform(), uniform(), 1);
        setQuregToClone(other, q);
        for (int done = 0; done < shape.numCalls;) {
            int length = done ? 1 + below(shape.numCalls / 10) : shape.numCalls * 3 / 4;
            runOfGates(length);
            done += length + 1;
            interlude();
        }
    }
    ~Program() { destroyQureg(q), destroyQureg(other); }

    Qureg q, other;
    Amps numbers;

private:
    static constexpr int NUM_GATES = 30, NUM_CHANNELS = 7;
    std::mt19937 random;
    Ints qubits, controls, states;

    static Qureg create(Shape shape) {
        return shape.isDensity ? createForcedDensityQureg(shape.numQubits) : createForcedQureg(shape.numQubits);
    }

    int below(int bound) { return random() % bound; }
    qreal uniform() { return random() / 2147483648.0 - 1; }
    qreal angle() { return below(4) ? 4 * uniform() : (below(9) - 4) * M_PI / 2 + below(2) * 1e-9; }
    Ints first(int count) { return {qubits.begin(), qubits.begin() + count}; }

    Amps phases(int numQubits) {
        Amps elems(size_t(1) << numQubits);
        for (qcomp& elem : elems) elem = std::polar(qreal(1), angle());
        return elems;
    }

    // The Fourier matrix between two random diagonals.
    std::vector<Amps> unitary(int numQubits) {
        Amps left = phases(numQubits), right = phases(numQubits);
        size_t dim = left.size();
        std::vector<Amps> rows(dim, Amps(dim));
        for (size_t r = 0; r < dim; r++)
            for (size_t c = 0; c < dim; c++)
                rows[r][c] = left[r] * qcomp(std::polar(1 / std::sqrt(dim), 2 * M_PI * (r * c % dim) / dim)) * right[c];
        return rows;
    }

    PauliStr paulis(int count) {
        std::string letters;
        for (int i = 0; i < count; i++) letters += "XYZZI"[below(5)];
        return getPauliStr(letters, first(count));
    }

    void withSum(int numTerms, int numQubits, const std::function<void(PauliStrSum)>& use) {
        std::vector<PauliStr> strings;
        Amps coeffs;
        for (int i = 0; i < numTerms; i++) {
            std::shuffle(qubits.begin(), qubits.begin() + numQubits, random);
            strings.push_back(paulis(1 + below(numQubits)));
            coeffs.push_back(uniform() / numTerms);
        }
        PauliStrSum sum = createPauliStrSum(strings, coeffs);
        use(sum);
        destroyPauliStrSum(sum);
    }

    // A run keeps to a few kinds of gate, and often to a few qubits, as real circuits do. That is when gates merge.
    void runOfGates(int length) {
        Ints kinds;
        int numMixed = 0;
        for (int i = 0; i < length; i++) {
            if (i % 64 == 0) {
                kinds.resize(2 + below(10));
                for (int& kind : kinds) kind = below(NUM_GATES + (q.isDensityMatrix ? NUM_CHANNELS : 0));
                std::shuffle(qubits.begin(), qubits.end(), random);
                numMixed = below(3) ? q.numQubits : 3;
            }
            std::shuffle(qubits.begin(), qubits.begin() + numMixed, random);
            gate(kinds[below(kinds.size())]);
        }
    }

    void gate(int kind) {
        int n = q.numQubits, a = qubits[0], b = qubits[1], c = qubits[2];
        int width = 1 + below(below(4) ? 3 : std::min(n, 10));
        // The controls are the last qubits, so they miss the targets.
        int numControls = below(3) ? 0 : below(n - std::max(width, 2) + 1);
        controls.assign(qubits.end() - numControls, qubits.end());
        states.resize(numControls);
        for (int& state : states) state = below(2);
        qreal x = angle(), p = (1 + uniform()) / 100;
#define CONTROLLED(Name, ...) applyMultiStateControlled##Name(q, controls, states, __VA_ARGS__)
        switch (kind) {
            case 0: return CONTROLLED(Hadamard, a);
            case 1: return CONTROLLED(PauliX, a);
            case 2: return CONTROLLED(PauliY, a);
            case 3: return CONTROLLED(S, a);
            case 4: return CONTROLLED(T, a);
            case 5: return CONTROLLED(RotateX, a, x);
            case 6: return CONTROLLED(RotateY, a, x);
            case 7: return CONTROLLED(RotateZ, a, x);
            case 8: return CONTROLLED(RotateAroundAxis, a, x, uniform(), 1, p);
            case 9: return CONTROLLED(Swap, a, b);
            case 10: return CONTROLLED(SqrtSwap, a, b);
            case 11: return CONTROLLED(CompMatr1, a, getCompMatr1(unitary(1)));
            case 12: return CONTROLLED(CompMatr2, a, b, getCompMatr2(unitary(2)));
            case 13: return CONTROLLED(DiagMatr1, a, getDiagMatr1(phases(1)));
            case 14: return CONTROLLED(DiagMatr2, a, b, getDiagMatr2(phases(2)));
            case 15: return CONTROLLED(MultiQubitNot, first(width));
            case 16: return CONTROLLED(PhaseGadget, first(width), x);
            case 17: return CONTROLLED(PauliStr, paulis(width));
            case 18: return CONTROLLED(PauliGadget, paulis(width), x);
            case 19: {
                CompMatr matrix = createInlineCompMatr(std::min(width, 6), unitary(std::min(width, 6)));
                return CONTROLLED(CompMatr, first(matrix.numQubits), matrix), destroyCompMatr(matrix);
            }
            case 20: {
                DiagMatr matrix = createInlineDiagMatr(width, phases(width));
                return CONTROLLED(DiagMatrPower, first(width), matrix, below(3) + 1), destroyDiagMatr(matrix);
            }
            case 21: return withSum(2, width, [&](auto sum) {
                applyTrotterizedMultiStateControlledPauliStrSumGadget(q, controls, states, sum, x, 2, 1, true);
            });
            case 22: return applyControlledPauliX(q, a, b);
            case 23: return applyControlledPauliZ(q, a, b);
            case 24: return applyMultiControlledPauliX(q, {a, b}, c);
            case 25: return applyTwoQubitPhaseShift(q, a, b, x);
            case 26: return applyMultiQubitPhaseShift(q, first(width), x);
            case 27: return applyQuantumFourierTransform(q, first(std::min(width, 5)), below(2));
            case 28: return applyPauliGadget(q, paulis(n), x);
            case 29: {
                // Not unitary, but the second undoes what the first did to the norm.
                PauliStr str = paulis(width);
                return applyNonUnitaryPauliGadget(q, str, {x, 9 * p}), applyNonUnitaryPauliGadget(q, str, {1, -9 * p});
            }
            case 30: return mixDephasing(q, a, p);
            case 31: return mixTwoQubitDephasing(q, a, b, p);
            case 32: return mixDepolarising(q, a, p);
            case 33: return mixTwoQubitDepolarising(q, a, b, p);
            case 34: return mixDamping(q, a, p);
            case 35: return mixPaulis(q, a, p, p / 2, p / 3);
            default: {
                KrausMap map = createInlineKrausMap(std::min(width, 3), 1, {unitary(std::min(width, 3))});
                return mixKrausMap(q, first(map.numQubits), map), destroyKrausMap(map);
            }
        }
    }

    // A call that needs the state itself.
    void interlude() {
        int n = q.numQubits;
        auto note = [&](qcomp number) { numbers.push_back(number); };
        switch (below(13)) {
            case 0: return note(applyQubitMeasurement(q, qubits[0]));
            case 1: return note(applyMultiQubitMeasurement(q, first(2)));
            case 2: return withSum(3, n, [&](auto sum) {
                SparseMatr matrix = createSparseMatrFromPauliStrSum(sum, n);
                note(calcExpecSparseMatr(q, matrix)), note(calcVarianceSparseMatr(q, matrix));
                destroySparseMatr(matrix);
            });
            case 3: return note(calcInnerProduct(other, q)), note(calcPurity(q)), setQuregToClone(other, q);
            case 4:
                for (qreal prob : calcProbsOfAllMultiQubitOutcomes(q, first(4))) note(prob);
                return;
            case 5: return setQuregToWeightedSum(q, {1, 0.5}, {q, other}), note(setQuregToRenormalized(q));
            case 6: {
                FullStateDiagMatr matrix = createCustomFullStateDiagMatr(n, 0, q.isGpuAccelerated, -1);
                setFullStateDiagMatr(matrix, 0, phases(n));
                applyFullStateDiagMatr(q, matrix);
                return note(calcExpecNonHermitianFullStateDiagMatr(q, matrix)), destroyFullStateDiagMatr(matrix);
            }
            case 7:
                withSum(5, n, [&](auto sum) { applyTrotterizedImaginaryTimeEvolution(q, sum, 0.3, 1, 1, false); });
                return note(setQuregToRenormalized(q));
            case 8: return withSum(5, n, [&](auto sum) {
                leftapplyPauliStrSum(q, sum, other);
                note(calcInnerProduct(other, q));
                std::swap(q, other);
                setQuregToClone(other, q);
            });
            case 9:
                for (qindex outcome : sampleQureg(q, first(4), 4)) note(outcome);
                return;
            case 10: return withSum(30, n, [&](auto sum) { note(calcExpecPauliStrSum(q, sum)); });
            case 11: {
                if (q.isDensityMatrix) return;
                std::vector<qreal> gradient;
                startRecordingQureg(q);
                for (int i = 0; i < 12; i++) std::shuffle(qubits.begin(), qubits.end(), random), gate(below(NUM_GATES - 1));
                stopRecordingQureg(q);
                withSum(5, n, [&](auto sum) { note(calcGradientOfExpecPauliStrSum(gradient, q, sum)); });
                for (qreal derivative : gradient) note(derivative);
                return;
            }
            default:
                if (!q.isDensityMatrix) return note(getQuregAmp(q, below(q.numAmps)));
                Qureg reduced = calcReducedDensityMatrix(q, first(2));
                for (qcomp element : readAmps(reduced)) note(element);
                return destroyQureg(reduced);
        }
    }
};

constexpr size_t MAX_NUMBERS = 4096;

// The numbers that the program was given, padded, and then its last state.
void run(Shape shape, unsigned seed, qcomp* out) {
    Program program(shape, seed);
    require(program.numbers.size() <= MAX_NUMBERS, "too many numbers");
    std::copy(program.numbers.begin(), program.numbers.end(), out);
    Amps amps = readAmps(program.q);
    std::copy(amps.begin(), amps.end(), out + MAX_NUMBERS);
}

size_t lengthOf(Shape shape) { return MAX_NUMBERS + (size_t(1) << (shape.numQubits << shape.isDensity)); }

void compare(Shape shape, const qcomp* got, const qcomp* want) {
    double tolerance = sizeof(qreal) == 4 ? 2e-3 : 1e-11, error = 0, norm = 0;
    for (size_t i = 0; i < MAX_NUMBERS; i++) requireNear(got[i], want[i], "number " + std::to_string(i), tolerance);
    for (size_t i = MAX_NUMBERS; i < lengthOf(shape); i++) error += std::norm(got[i] - want[i]), norm += std::norm(want[i]);
    requireNear(std::sqrt(error / norm), 0, "the relative distance between the states", tolerance);
}

void checkRound(unsigned seed, Tally& tally) {
    const auto& shapes = usesGpu ? GPU_SHAPES : CPU_SHAPES;
    const auto& modes = usesGpu ? GPU_MODES : CPU_MODES;
    size_t length = 0;
    for (Shape shape : shapes) length += lengthOf(shape);
    qcomp* results = shared<qcomp>(modes.size() * length);

    Cases runs, comparisons;
    for (size_t m = 0; m < modes.size(); m++) {
        Mode mode = modes[m];
        std::string name = "seed " + std::to_string(seed) + ", QUEST_GPU=" + mode.gpu + " QUEST_FUSION=" + mode.fusion +
                           " QUEST_SIMD=" + mode.simd + " OMP_NUM_THREADS=" + mode.threads;
        runs.push_back({name, [=, &shapes, out = results + m * length]() mutable {
            setenv("QUEST_GPU", mode.gpu, true), setenv("QUEST_FUSION", mode.fusion, true);
            setenv("QUEST_SIMD", mode.simd, true), setenv("OMP_NUM_THREADS", mode.threads, true);
            initQuESTEnv();
            for (Shape shape : shapes) run(shape, seed * 100 + shape.numQubits, out), out += lengthOf(shape);
            finalizeQuESTEnv();
        }});
        qcomp* want = results;
        for (Shape shape : m ? shapes : std::vector<Shape>{}) {
            std::string size = ", " + std::to_string(shape.numQubits) + (shape.isDensity ? "-qubit density matrix" : " qubits");
            comparisons.push_back({name + size, [=] { compare(shape, want + m * length, want); }});
            want += lengthOf(shape);
        }
    }
    tally.runApart(runs);
    tally.runTogether([] {}, comparisons);
    munmap(results, modes.size() * length * sizeof(qcomp));
}

}  // namespace

int main(int argc, char** argv) {
    chooseDevice(argv);
    auto argument = [&](int position) { return position + usesGpu < argc ? std::atoi(argv[position + usesGpu]) : 1; };
    Tally tally;
    for (int round = 0; round < argument(2); round++) checkRound(argument(1) + round, tally);
    return tally.finish();
}
