#include "tour.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdio>
#include <numeric>

namespace {

using Complex = std::complex<double>;
using Ints = std::vector<int>;
using Formula = std::function<Complex(qindex)>;
using Elements = std::function<Complex(qindex row, qindex column)>;

constexpr double TOLERANCE = sizeof(qreal) == 4 ? 2e-4 : 1e-11;
constexpr double PI = 3.14159265358979323846;

Tour* watched;

#define CALL(...) watched->makeCall([&] { __VA_ARGS__; })
#define EXPECT(expression, ...) expect(#expression, [&] { return Complex(expression); }, __VA_ARGS__)

void expect(const char* what, const std::function<Complex()>& ask, Complex wanted, double size = 1) {
    Complex got;
    CALL(got = ask());
    watched->numAnswers++;
    if (!watched->checksAnswers || std::abs(got - wanted) <= TOLERANCE * size) return;
    watched->numWrong++;
    std::printf("WRONG %s is %.15g%+.15gi, not %.15g%+.15gi\n", what, got.real(), got.imag(), wanted.real(), wanted.imag());
}

// An object of the library's, destroyed at the end of its scope. It is gone even if that reports a failure.
template <class T, void (*destroy)(T)> struct Owned : T {
    template <class Create> explicit Owned(Create create) { CALL(static_cast<T&>(*this) = create()); }
    Owned(const Owned&) = delete;
    ~Owned() {
        try {
            destroy(*this);
        } catch (const Refusal&) {}
    }
};

struct Register : Owned<Qureg, destroyQureg> {
    Register(int numQubits, bool isDensity) : Owned([=] { return createCustomQureg(numQubits, isDensity, 0, 1, 0); }) {
        watched->registers.push_back(*this);
    }
    ~Register() { watched->registers.pop_back(); }
};

qindex bit(int qubit) { return qindex(1) << qubit; }

// The highest and lowest qubits in turn, from the ends inwards.
Ints ends(int count, int numQubits) {
    Ints qubits;
    for (int i = 0; i < count; i++) qubits.push_back(i % 2 ? i / 2 : numQubits - 1 - i / 2);
    return qubits;
}

// Every qubit is |+⟩, turned about Y by its angle.
struct Product {
    int numQubits;
    double lowest = 0.4, highest = -0.9;

    double angle(int qubit) const { return PI / 2 + (qubit == 0) * lowest + (qubit == numQubits - 1) * highest; }
    double part(int qubit, int value) const { return value ? std::sin(angle(qubit) / 2) : std::cos(angle(qubit) / 2); }
    double chance(int qubit, int value) const { return part(qubit, value) * part(qubit, value); }

    Complex operator()(qindex index) const {
        double amp = 1;
        for (int qubit = 0; qubit < numQubits; qubit++) amp *= part(qubit, index >> qubit & 1);
        return amp;
    }

    void prepare(Qureg q) const {
        CALL(initPlusState(q));
        CALL(applyRotateY(q, 0, lowest));
        CALL(applyRotateY(q, numQubits - 1, highest));
        CALL(syncQuESTEnv());
    }
};

Formula applied(Formula before, Ints targets, Elements elements, qindex controls = 0) {
    return [=](qindex index) {
        if (~index & controls) return before(index);
        qindex row = 0, rest = index;
        for (size_t t = 0; t < targets.size(); t++) row |= (index >> targets[t] & 1) << t, rest &= ~bit(targets[t]);
        Complex sum = 0;
        for (qindex column = 0; column < bit(targets.size()); column++) {
            qindex from = rest;
            for (size_t t = 0; t < targets.size(); t++) from |= (column >> t & 1) << targets[t];
            if (Complex element = elements(row, column); element != 0.) sum += element * before(from);
        }
        return sum;
    };
}

// A density matrix's amplitudes are numbered down each column.
void expectAmps(Qureg q, const Formula& wanted, double size = 0) {
    qindex last = q.numAmps - 1, rows = bit(q.numQubits);
    for (qindex i : {qindex(0), last, (last / 2 + 2) & last, last & 0x2d2d'2d2d'2d2d})
        EXPECT(q.isDensityMatrix ? getDensityQuregAmp(q, i % rows, i / rows) : getQuregAmp(q, i), wanted(i),
               size ? size : 1 / std::sqrt(q.numAmps));
}

// Unitary: a cyclic shift of neighbouring rows' sum and difference, with phases.
Elements stirring(int numTargets) {
    return [=](qindex row, qindex column) {
        column = (column + 1) % bit(numTargets);
        return row / 2 != column / 2 ? 0 : std::polar(std::sqrt(0.5), 0.3 * row + PI * (row & column & 1));
    };
}

void denseScene(Qureg q, const Product& start, Ints targets) {
    Owned<CompMatr, destroyCompMatr> matrix([&] { return createCompMatr(targets.size()); });
    Elements elements = stirring(targets.size());
    for (qindex i = 0; i < matrix.numRows * matrix.numRows; i++)
        matrix.cpuElemsFlat[i] = elements(i / matrix.numRows, i % matrix.numRows);
    CALL(syncCompMatr(matrix));
    // Controls keep the widest matrices' work in bounds.
    Ints controls;
    qindex mask = 0;
    for (int qubit = 20; targets.size() > 6 && qubit < q.numQubits - 5; qubit++) controls.push_back(qubit), mask |= bit(qubit);
    start.prepare(q);
    CALL(applyMultiControlledCompMatr(q, controls, targets, matrix));
    expectAmps(q, applied(start, targets, elements, mask));
}

void diagonalScene(Qureg q, const Product& start, Ints targets, double exponent) {
    Owned<DiagMatr, destroyDiagMatr> matrix([&] { return createDiagMatr(targets.size()); });
    auto angle = [](qindex row) { return std::sin(row + 1.0); };
    for (qindex row = 0; row < matrix.numElems; row++) matrix.cpuElems[row] = std::polar(1.0, angle(row));
    CALL(syncDiagMatr(matrix));
    start.prepare(q);
    CALL(applyDiagMatrPower(q, targets, matrix, exponent));
    auto elements = [=](qindex row, qindex column) { return std::polar(double(row == column), exponent * angle(row)); };
    expectAmps(q, applied(start, targets, elements));
}

// 0.5·Z on the lowest qubit and 2·X on the highest.
struct Hamiltonian : Owned<PauliStrSum, destroyPauliStrSum> {
    explicit Hamiltonian(int numQubits) : Owned([=] {
        return createPauliStrSum({getPauliStr("Z", Ints{0}), getPauliStr("X", Ints{numQubits - 1})}, {0.5, 2});
    }) {}
};

Formula imageOf(Formula state, int numQubits) {
    return [=](qindex i) { return (i & 1 ? -0.5 : 0.5) * state(i) + 2. * state(i ^ bit(numQubits - 1)); };
}

// The scenes that read the same on a state vector and a density matrix.
void playShared(Tour& tour, Qureg q, const Product& start, Formula amps) {
    int n = q.numQubits, high = n - 1;
    tour.play("fills", [&] {
        CALL(initDebugState(q));
        expectAmps(q, [](qindex i) { return Complex(0.2 * i, 0.2 * i + 0.1); }, 0.01 * q.numAmps + 1);
        if (!tour.checksAnswers) return;  // a state of norm zero cannot be normalised
        CALL(initRandomPureState(q));
        EXPECT(calcTotalProb(q), 1);
    });
    tour.play("Fourier transform", [&] {
        qindex dimension = bit(n), from = (dimension - 1) & (bit(high) | 0x1'2345'6789);
        auto wave = [=](qindex i) {
            return std::polar(1 / std::sqrt(dimension), 2 * PI * (uint64_t(from) * i % dimension) / dimension);
        };
        CALL(initClassicalState(q, from));
        // After this the library no longer knows that the state is a product, and so must sweep it.
        CALL(syncQuESTEnv());
        CALL(applyFullQuantumFourierTransform(q, false));
        expectAmps(q, [=](qindex i) { return wave(i % dimension) * (q.isDensityMatrix ? conj(wave(i / dimension)) : 1); });
        CALL(applyFullQuantumFourierTransform(q, true));
        EXPECT(calcProbOfBasisState(q, from), 1);
    });
    tour.play("expectations", [&] {
        Hamiltonian hamiltonian(n);
        start.prepare(q);
        expectAmps(q, amps);
        EXPECT(calcTotalProb(q), 1);
        EXPECT(calcPurity(q), 1);
        EXPECT(calcExpecPauliStrSum(q, hamiltonian), 0.5 * std::cos(start.angle(0)) + 2 * std::sin(start.angle(high)));
        if (n > 1) EXPECT(calcProbsOfAllMultiQubitOutcomes(q, ends(2, n))[1], start.chance(high, 1) * start.chance(0, 0));
    });
    if (n <= 20) tour.play("full-state diagonal", [&] {
        Owned<FullStateDiagMatr, destroyFullStateDiagMatr> matrix([&] { return createCustomFullStateDiagMatr(n, 0, 1, 0); });
        for (qindex i = 0; i < matrix.numElems; i++) matrix.cpuElems[i] = 1 + 3 * (i >> high);
        CALL(syncFullStateDiagMatr(matrix));
        start.prepare(q);
        EXPECT(calcExpecFullStateDiagMatr(q, matrix), 1 + 3 * start.chance(high, 1));
        EXPECT(calcExpecFullStateDiagMatrPower(q, matrix, 0.5), 1 + start.chance(high, 1));
    });
    if (n <= 20) tour.play("sparse matrix", [&] {
        Hamiltonian hamiltonian(n);
        Owned<SparseMatr, destroySparseMatr> matrix([&] { return createSparseMatrFromPauliStrSum(hamiltonian, n); });
        start.prepare(q);
        EXPECT(calcExpecSparseMatr(q, matrix), 0.5 * std::cos(start.angle(0)) + 2 * std::sin(start.angle(high)));
        CALL(leftapplySparseMatr(q, matrix));
        expectAmps(q, imageOf(amps, n));
    });
    if (tour.checksAnswers) tour.play("shots", [&] {
        qindex state = (bit(n) - 1) & (bit(high) | 0x1'2345'6789);
        CALL(initClassicalState(q, state));
        CALL(applyHadamard(q, 0));
        Ints qubits(n);
        std::iota(qubits.begin(), qubits.end(), 0);
        std::vector<qindex> shots;
        CALL(shots = sampleQureg(q, qubits, 40));
        auto count = [&](qindex outcome) { return std::count(shots.begin(), shots.end(), outcome); };
        EXPECT(count(state) + count(state ^ 1), 40);
        EXPECT(count(state) && count(state ^ 1), 1);
    });
    if (tour.checksAnswers) tour.play("measurement", [&] {
        start.prepare(q);
        for (int qubit : ends(std::min(n, 2), n)) {
            int outcome = 0;
            qreal chance = 0;
            CALL(outcome = applyQubitMeasurementAndGetProb(q, qubit, &chance));
            EXPECT(chance, start.chance(qubit, outcome));
            EXPECT(calcProbOfQubitOutcome(q, qubit, outcome), 1);
        }
    });
}

}  // namespace

void watchErrors(Tour& tour) {
    watched = &tour;
    setQuESTInputErrorHandler([](const char* function, const char* message) {
        watched->numRefusals++;
        throw Refusal(std::string(function) + ": " + message);
    });
}

bool proveKernels() {
    std::fflush(stdout);
    if (pid_t child = fork()) {
        int status = -1;
        return waitpid(child, &status, 0) == child && !status;
    }
    Tour tour;
    watched = &tour;
    initCustomQuESTEnv(0, 1, 0);
    setQuESTValidationEpsilon(0);
    tour.everyKernel();
    std::fflush(stdout);
    _exit(tour.numWrong > 0);
}

void Tour::oneState(int n) {
    Register q(n, false);
    Product start{n};
    playShared(*this, q, start, start);
    play("gate on the lowest qubit", [&] { denseScene(q, start, {0}); });
    for (int count : {1, 2, 4, 6, 9})
        if (count <= n) play("dense matrix", [&] { denseScene(q, start, ends(count, n)); });
    for (auto [count, exponent] : {std::pair{1, 1.0}, {2, 1.0}, {9, 1.0}, {9, 0.5}})
        if (count <= n) play("diagonal", [&, k = count, e = exponent] { diagonalScene(q, start, ends(k, n), e); });
    if (n > 1) play("swap and gadget", [&] {
        start.prepare(q);
        CALL(applySwap(q, 0, n - 1));
        Formula swapped = applied(start, ends(2, n), [](qindex row, qindex column) { return row == column % 2 * 2 + column / 2; });
        expectAmps(q, swapped);
        CALL(applyPauliGadget(q, getPauliStr("XX", ends(2, n)), 0.6));
        expectAmps(q, [&](qindex i) { return std::cos(0.3) * swapped(i) - Complex(0, std::sin(0.3)) * swapped(i ^ bit(n - 1) ^ 1); });
    });
    play("reversal", [&] {
        start.prepare(q);
        for (int qubit = 0; qubit < n / 2; qubit++) CALL(applySwap(q, qubit, n - 1 - qubit));
        // Until the amplitudes must be seen in order, swaps move nothing.
        CALL(syncQuESTEnv());
        expectAmps(q, Product{n, start.highest, start.lowest});
    });
    play("copies", [&] {
        qindex last = q.numAmps - 1;
        qcomp written = 0.25;
        CALL(initBlankState(q));
        CALL(setQuregAmps(q, last, &written, 1));
        CALL(syncSubQuregFromGpu(q, last, 1));
        EXPECT(q.cpuAmps[last], 0.25);
        q.cpuAmps[last] = 0.5;
        CALL(syncSubQuregToGpu(q, last, 1));
        EXPECT(calcTotalProb(q), 0.25);
    });
}

void Tour::twoStates(int n) {
    Register q(n, false), other(n, false);
    Product first{n}, second{n, 0.7, -0.2};
    play("comparisons", [&] {
        double overlap = n == 1 ? std::cos(0.5) : std::cos(0.15) * std::cos(0.35);
        first.prepare(q), second.prepare(other);
        EXPECT(calcInnerProduct(q, other), overlap);
        EXPECT(calcDistance(q, other), std::sqrt(2 - 2 * overlap));
    });
    play("combinations", [&] {
        first.prepare(q), second.prepare(other);
        CALL(setQuregToWeightedSum(q, {2, qcomp(0, 1)}, {q, other}));
        expectAmps(q, [&](qindex i) { return 2. * first(i) + Complex(0, 1) * second(i); });
        CALL(setQuregToClone(q, other));
        expectAmps(q, second);
    });
    play("image of a Pauli sum", [&] {
        Hamiltonian hamiltonian(n);
        first.prepare(q);
        CALL(leftapplyPauliStrSum(q, hamiltonian, other));
        expectAmps(q, imageOf(first, n));
    });
    // A gradient needs room for two states more.
    if (n > 1 && n <= 30) play("gradient", [&] {
        Hamiltonian hamiltonian(n);
        CALL(initPlusState(q));
        CALL(startRecordingQureg(q));
        CALL(applyRotateY(q, 0, first.lowest));
        CALL(applyRotateY(q, n - 1, first.highest));
        CALL(stopRecordingQureg(q));
        qreal gradient[2] = {};
        CALL(calcGradientOfExpecPauliStrSum(gradient, q, hamiltonian));
        EXPECT(gradient[0], -0.5 * std::sin(first.angle(0)));
        EXPECT(gradient[1], 2 * std::cos(first.angle(n - 1)));
    });
    if (n <= 20) play("three sources", [&] {
        Register third(n, false);
        first.prepare(q), second.prepare(other), first.prepare(third);
        CALL(setQuregToWeightedSum(q, {2, 3, 4}, {q, other, third}));
        expectAmps(q, [&](qindex i) { return 6. * first(i) + 3. * second(i); }, 1);
    });
}

void Tour::densityMatrix(int n) {
    Register rho(n, true), pure(n, false), reduced(1, true);
    Product start{n};
    Formula amps = [=](qindex i) { return start(i % bit(n)) * start(i / bit(n)); };
    playShared(*this, rho, start, amps);
    play("pure state", [&] {
        start.prepare(pure);
        CALL(initPureState(rho, pure));
        expectAmps(rho, amps);
        EXPECT(calcFidelity(rho, pure), 1);
    });
    play("distance", [&] {
        Register other(n, true);
        start.prepare(rho), Product{n, start.lowest + 1}.prepare(other);
        EXPECT(calcDistance(rho, other), std::sqrt(2) * std::sin(0.5));
    });
    play("matrix of a Pauli sum", [&] {
        Hamiltonian hamiltonian(n);
        CALL(setQuregToPauliStrSum(rho, hamiltonian));
        expectAmps(rho, imageOf([=](qindex i) { return i % bit(n) == i / bit(n); }, n), 1);
    });
    if (n > 1) play("channels and partial trace", [&] {
        start.prepare(rho);
        CALL(mixDamping(rho, n - 1, 0.25));
        CALL(mixDepolarising(rho, 0, 0.3));
        EXPECT(calcProbOfQubitOutcome(rho, 0, 1), 0.6 * start.chance(0, 1) + 0.2);
        CALL(setQuregToReducedDensityMatrix(reduced, rho, Ints{n - 1}));
        EXPECT(getDensityQuregAmp(reduced, 1, 1), 0.75 * start.chance(n - 1, 1));
    });
}
