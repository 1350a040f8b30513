// Every gate in each of its controlled forms, and the multiplications from the left and the right.
#include "suite.hpp"

#include <algorithm>
#include <cmath>

namespace {

// ---- Drawing a gate ----

struct Request {
    Twin& twin;
    int maxTargets;
    bool unitary;
};

struct Gate {
    Ints targets;
    std::vector<Operator> factors;
    qreal angle = 0;
    std::vector<qreal> axis{};
    PauliStr paulis{};

    int count() const { return targets.size(); }
};

Gate gateOn(const Ints& targets, const Matrix& matrix, qreal angle = 0) { return {targets, {{targets, matrix}}, angle}; }

Ints someTargets(Request r, int most = 64) { return r.twin.pick(r.twin.random.count(1, std::min(most, r.maxTargets))); }

qreal someAngle(Request r) {
    qreal angle = r.twin.random.angle();
    r.twin.log += " angle " + std::to_string(angle);
    return angle;
}

Gate fixed(Request r, const Matrix& matrix) { return gateOn(r.twin.pick(matrix.dim / 2), matrix); }
Matrix phase(double angle) { return diagonal({1, std::polar(1.0, angle)}); }
Matrix partialSwap(Complex stay, Complex move) { return dense({1, 0, 0, 0, 0, stay, move, 0, 0, move, stay, 0, 0, 0, 0, 1}); }

Gate rotationOn(Request r, const Ints& targets, const Matrix& generator) {
    qreal angle = someAngle(r);
    return gateOn(targets, rotation(generator, angle), angle);
}

Gate rotateAbout(Request r, const char* letter) { return rotationOn(r, r.twin.pick(1), pauli(letter)); }

Gate rotateAboutAxis(Request r) {
    std::vector<qreal> axis;
    for (int i = 0; i < 3; i++) axis.push_back(r.twin.random.uniform(-3, 3));
    Matrix generator = axis[0] * pauli("X") + axis[1] * pauli("Y") + axis[2] * pauli("Z");
    Gate gate = rotationOn(r, r.twin.pick(1), 1 / std::hypot(axis[0], axis[1], axis[2]) * generator);
    gate.axis = axis;
    return gate;
}

Gate phaseGadget(Request r) {
    Ints targets = someTargets(r);
    return rotationOn(r, targets, pauli(std::string(targets.size(), 'Z')));
}

Gate multiNot(Request r) {
    Ints targets = someTargets(r);
    return gateOn(targets, pauli(std::string(targets.size(), 'X')));
}

Gate pauliGate(Request r, bool isGadget) {
    Term term{1, r.twin.random.oneIn(20) ? Ints{} : someTargets(r), ""};
    r.twin.log += " " + (term.letters = r.twin.random.paulis(term.targets.size()));
    Gate gate = isGadget ? rotationOn(r, term.targets, pauli(term.letters)) : gateOn(term.targets, pauli(term.letters));
    gate.paulis = toPauliStr(term);
    return gate;
}

// The phase where every target is 1.
Gate cornerPhase(Request r, const Ints& targets, bool isFlip) {
    double angle = isFlip ? PI : someAngle(r);
    Vector elems(size_t(1) << targets.size(), 1);
    elems.back() = std::polar(1.0, angle);
    return gateOn(targets, diagonal(elems), angle);
}

struct DenseGate : Gate {
    std::vector<Amps> rows;
};

// With no `count`, up to seven targets on a small register, and fewer where the reference would be slow.
DenseGate denseGate(Request r, int count = 0) {
    int most = r.twin.qureg.numAmps > 1 << 14 ? 5 : 7;
    Ints targets = count ? r.twin.pick(count) : someTargets(r, std::min(most, r.twin.widestMatrix()));
    Matrix matrix = r.twin.random.unitary(targets.size());
    if (!r.unitary) matrix = matrix + diagonal(r.twin.random.complexes(matrix.dim));
    return {gateOn(targets, matrix), toRows(matrix)};
}

Owned<CompMatr> onHeap(const DenseGate& gate) { return createInlineCompMatr(gate.count(), gate.rows); }

struct DiagonalGate : Gate {
    Vector elems;
    qcomp exponent;
};

DiagonalGate diagonalOn(Request r, const Ints& targets, bool isPower) {
    Random& random = r.twin.random;
    size_t dim = size_t(1) << targets.size();
    Vector elems = r.unitary ? random.phases(dim) : random.complexes(dim);
    qcomp exponent(!isPower ? 1 : r.unitary ? random.uniform(-2, 2) : 0.5 * random.complex());
    if (!isPower && random.oneIn(3)) elems[random.below(dim)] = 1;
    Vector powers = isPower ? power(elems, Complex(exponent)) : elems;
    return {gateOn(targets, diagonal(powers)), elems, exponent};
}

DiagonalGate diagonalGate(Request r, int count) { return diagonalOn(r, r.twin.pick(count), false); }
DiagonalGate wideDiagonal(Request r, bool isPower) { return diagonalOn(r, someTargets(r), isPower); }
DiagonalGate fullDiagonal(Request r, bool isPower) { return diagonalOn(r, firstQubits(r.maxTargets), isPower); }

Owned<DiagMatr> onHeap(const DiagonalGate& gate) { return createInlineDiagMatr(gate.count(), toAmps(gate.elems)); }
Owned<FullStateDiagMatr> spanning(Twin& twin, const DiagonalGate& gate) { return createFullDiagonal(twin.qureg, gate.elems); }

struct Projection : Gate {
    Ints outcomes;
};

Projection projection(Request r, int most) {
    Ints targets = someTargets(r, most), outcomes = r.twin.random.bits(targets.size());
    r.twin.log += " = " + describe(outcomes);
    return {gateOn(targets, projector(outcomes)), outcomes};
}

struct Evolution : Gate {
    Sum sum;
    qcomp complexAngle;
    int order, reps;
    bool permute;
};

// exp(i factor angle sum). The reference cannot know a random order, so shuffled terms are made to commute.
Evolution evolution(Request r, Complex factor) {
    Random& random = r.twin.random;
    Ints targets = r.twin.pick(random.count(1, r.maxTargets));
    int order = random.oneIn(6) && r.twin.qureg.numAmps < 1 << 14 ? 4 : random.between(1, 2), reps = random.between(1, 2);
    Sum sum = drawSum(random, targets, 3, factor.real() == 0 || factor.imag() == 0);
    bool permute = random.oneIn(4);
    if (permute)
        for (Term& term : sum) term.letters.assign(term.letters.size(), 'Y');
    qreal angle = random.uniform();
    r.twin.log += " order " + std::to_string(order);
    for (const Term& term : sum) r.twin.log += " " + term.letters + describe(term.targets);
    Complex scaled = factor * double(angle);
    return {{targets, trotter(sum, scaled, order, reps), angle}, sum, qcomp(scaled), order, reps, permute};
}

Owned<PauliStrSum> onHeap(const Evolution& gate) { return createSum(gate.sum); }

// ---- The forms of a gate ----

// Often more than six, if the register has room.
Controls drawControls(Twin& twin, const Gate& gate, int count, bool anyStates) {
    int room = twin.model.numQubits - gate.count();
    Ints qubits = twin.pick(count >= 0 ? count : twin.random.count(twin.random.oneIn(8) ? 0 : 1, room), gate.targets);
    Ints states = anyStates ? twin.random.bits(qubits.size()) : Ints(qubits.size(), 1);
    if (anyStates) twin.log += " = " + describe(states);
    return {qubits, states};
}

void applyToModel(Twin& twin, const Gate& gate, const Controls& controls = {}) {
    for (const Operator& op : gate.factors) twin.model.apply(op, controls);
}

// `draw` is an expression in the Request `r`, and the arguments are expressions in its result `g`.
#define PLAIN(function, effect, minTargets, draw, ...) \
    STEP(function, effect, BOTH, minTargets) { \
        Request r{twin, twin.model.numQubits, true}; \
        auto g = draw; \
        function(twin.qureg, __VA_ARGS__); \
        applyToModel(twin, g); \
    }

#define CONTROLLED(function, numControls, anyStates, minTargets, draw, ...) \
    STEP(function, GATE, BOTH, minTargets + 1) { \
        Request r{twin, twin.model.numQubits - 1, true}; \
        auto g = draw; \
        Controls c = drawControls(twin, g, numControls, anyStates); \
        function(twin.qureg, __VA_ARGS__); \
        applyToModel(twin, g, c); \
    }

#define FOUR_FORMS(prefix, Name, minTargets, draw, ...) \
    PLAIN(prefix##Name, GATE, minTargets, draw, __VA_ARGS__) \
    CONTROLLED(prefix##Controlled##Name, 1, false, minTargets, draw, c.qubits[0], __VA_ARGS__) \
    CONTROLLED(prefix##MultiControlled##Name, -1, false, minTargets, draw, c.qubits.data(), c.qubits.size(), __VA_ARGS__) \
    CONTROLLED(prefix##MultiStateControlled##Name, -1, true, minTargets, draw, c.qubits.data(), c.states.data(), \
               c.qubits.size(), __VA_ARGS__)

#define MULTIPLY(function, kinds, side, minTargets, draw, ...) \
    STEP(function, DISTORTS, kinds, minTargets) { \
        Request r{twin, twin.model.numQubits, false}; \
        auto g = draw; \
        function(twin.qureg, __VA_ARGS__); \
        twin.model.side(g.factors[0]); \
    }

#define BOTH_SIDES(Name, minTargets, draw, ...) \
    MULTIPLY(leftapply##Name, BOTH, multiplyLeft, minTargets, draw, __VA_ARGS__) \
    MULTIPLY(rightapply##Name, DENSITIES, multiplyRight, minTargets, draw, __VA_ARGS__)

#define SIX_FORMS(Name, minTargets, draw, ...) \
    FOUR_FORMS(apply, Name, minTargets, draw, __VA_ARGS__) \
    BOTH_SIDES(Name, minTargets, draw, __VA_ARGS__)

#define ONE g.targets[0]
#define TWO g.targets[0], g.targets[1]
#define MANY g.targets.data(), g.count()
#define SCHEDULE g.order, g.reps, g.permute

SIX_FORMS(PauliX, 1, fixed(r, pauli("X")), ONE)
SIX_FORMS(PauliY, 1, fixed(r, pauli("Y")), ONE)
SIX_FORMS(PauliZ, 1, fixed(r, pauli("Z")), ONE)
SIX_FORMS(Swap, 2, fixed(r, partialSwap(0, 1)), TWO)
SIX_FORMS(CompMatr1, 1, denseGate(r, 1), ONE, getCompMatr1(g.rows))
SIX_FORMS(CompMatr2, 2, denseGate(r, 2), TWO, getCompMatr2(g.rows))
SIX_FORMS(CompMatr, 1, denseGate(r), MANY, onHeap(g))
SIX_FORMS(DiagMatr1, 1, diagonalGate(r, 1), ONE, getDiagMatr1(toAmps(g.elems)))
SIX_FORMS(DiagMatr2, 2, diagonalGate(r, 2), TWO, getDiagMatr2(toAmps(g.elems)))
SIX_FORMS(DiagMatr, 1, wideDiagonal(r, false), MANY, onHeap(g))
SIX_FORMS(DiagMatrPower, 1, wideDiagonal(r, true), MANY, onHeap(g), g.exponent)
SIX_FORMS(PauliStr, 1, pauliGate(r, false), g.paulis)
SIX_FORMS(PauliGadget, 1, pauliGate(r, true), g.paulis, g.angle)
SIX_FORMS(PhaseGadget, 1, phaseGadget(r), MANY, g.angle)
SIX_FORMS(MultiQubitNot, 1, multiNot(r), MANY)

FOUR_FORMS(apply, Hadamard, 1, fixed(r, hadamard()), ONE)
FOUR_FORMS(apply, S, 1, fixed(r, phase(PI / 2)), ONE)
FOUR_FORMS(apply, T, 1, fixed(r, phase(PI / 4)), ONE)
FOUR_FORMS(apply, SqrtSwap, 2, fixed(r, partialSwap({0.5, 0.5}, {0.5, -0.5})), TWO)
FOUR_FORMS(apply, RotateX, 1, rotateAbout(r, "X"), ONE, g.angle)
FOUR_FORMS(apply, RotateY, 1, rotateAbout(r, "Y"), ONE, g.angle)
FOUR_FORMS(apply, RotateZ, 1, rotateAbout(r, "Z"), ONE, g.angle)
FOUR_FORMS(apply, RotateAroundAxis, 1, rotateAboutAxis(r), ONE, g.angle, g.axis[0], g.axis[1], g.axis[2])
FOUR_FORMS(applyTrotterized, PauliStrSumGadget, 1, evolution(r, 1), onHeap(g), g.angle, SCHEDULE)

PLAIN(applyPhaseFlip, GATE, 1, cornerPhase(r, twin.pick(1), true), ONE)
PLAIN(applyTwoQubitPhaseFlip, GATE, 2, cornerPhase(r, twin.pick(2), true), TWO)
PLAIN(applyMultiQubitPhaseFlip, GATE, 1, cornerPhase(r, someTargets(r), true), MANY)
PLAIN(applyPhaseShift, GATE, 1, cornerPhase(r, twin.pick(1), false), ONE, g.angle)
PLAIN(applyTwoQubitPhaseShift, GATE, 2, cornerPhase(r, twin.pick(2), false), TWO, g.angle)
PLAIN(applyMultiQubitPhaseShift, GATE, 1, cornerPhase(r, someTargets(r), false), MANY, g.angle)

PLAIN(applyFullStateDiagMatr, READS, 1, fullDiagonal(r, false), spanning(twin, g))
PLAIN(applyFullStateDiagMatrPower, READS, 1, fullDiagonal(r, true), spanning(twin, g), g.exponent)
BOTH_SIDES(FullStateDiagMatr, 1, fullDiagonal(r, false), spanning(twin, g))
BOTH_SIDES(FullStateDiagMatrPower, 1, fullDiagonal(r, true), spanning(twin, g), g.exponent)

PLAIN(applyQubitProjector, DISTORTS, 1, projection(r, 1), ONE, g.outcomes[0])
PLAIN(applyMultiQubitProjector, DISTORTS, 1, projection(r, 64), g.targets.data(), g.outcomes.data(), g.count())
BOTH_SIDES(QubitProjector, 1, projection(r, 1), ONE, g.outcomes[0])
BOTH_SIDES(MultiQubitProjector, 1, projection(r, 64), g.targets.data(), g.outcomes.data(), g.count())

PLAIN(applyTrotterizedUnitaryTimeEvolution, GATE, 1, evolution(r, -1), onHeap(g), g.angle, SCHEDULE)
PLAIN(applyTrotterizedImaginaryTimeEvolution, DISTORTS, 1, evolution(r, IMAG), onHeap(g), g.angle, SCHEDULE)
PLAIN(applyTrotterizedNonUnitaryPauliStrSumGadget, DISTORTS, 1, evolution(r, {0.6, 0.3}), onHeap(g), g.complexAngle, SCHEDULE)

STEP(applyNonUnitaryPauliGadget, DISTORTS, BOTH, 1) {
    Gate gate = pauliGate({twin, twin.model.numQubits, false}, false);
    qcomp angle(twin.random.complex());
    applyNonUnitaryPauliGadget(twin.qureg, gate.paulis, angle);
    twin.model.apply({gate.targets, rotation(gate.factors[0].matrix, Complex(angle))});
}

STEP(applyQuantumFourierTransform, GATE, BOTH, 1) {
    Ints targets = someTargets({twin, twin.model.numQubits, true}, 8);
    bool inverse = twin.random.oneIn(2);
    applyQuantumFourierTransform(twin.qureg, targets.data(), targets.size(), inverse);
    applyToModel(twin, {targets, fourier(targets, inverse)});
}

STEP(applyFullQuantumFourierTransform, READS, BOTH, 1) {
    bool inverse = twin.random.oneIn(2);
    applyFullQuantumFourierTransform(twin.qureg, inverse);
    applyToModel(twin, {{}, fourier(firstQubits(twin.model.numQubits), inverse)});
}

STEP(leftapplyPauliStrSum, DISTORTS, BOTH, 1) {
    Sum sum = drawSum(twin.random, firstQubits(twin.model.numQubits), 6, false);
    leftapplyPauliStrSum(twin.qureg, Owned(createSum(sum)), Owned(createRegister(twin.shape())));
    twin.model = twin.model.timesSum(sum, false);
}

STEP(rightapplyPauliStrSum, DISTORTS, DENSITIES, 1) {
    Sum sum = drawSum(twin.random, firstQubits(twin.model.numQubits), 6, false);
    rightapplyPauliStrSum(twin.qureg, Owned(createSum(sum)), Owned(createRegister(twin.shape())));
    twin.model = twin.model.timesSum(sum, true);
}

// Random targets seldom reach the widest matrices, or all of the lowest or highest qubits at once.
CASE(denseMatricesOfEveryWidth) {
    Twin twin({14, false});
    for (int width = 1; width <= (options.light ? 7 : 8); width++)
        for (int lowest : {0, -1, 14 - width}) {
            twin.favoured.clear();
            for (int i = 0; i < width && lowest >= 0; i++) twin.favoured.push_back(lowest + i);
            DenseGate gate = denseGate({twin, width, true}, width);
            Controls c = drawControls(twin, gate, width % 3, true);
            applyMultiStateControlledCompMatr(twin.qureg, c.qubits, c.states, gate.targets, onHeap(gate));
            applyToModel(twin, gate, c);
            twin.check("the state after a matrix on " + describe(gate.targets));
        }
}

// Kernels tell the lowest qubits, and a tile's edge, from the rest.
CASE(oneGateOnEveryQubit) {
    Twin twin(largeShape(false));
    for (int target = 0; target < twin.model.numQubits; target++) {
        twin.favoured = {target};
        DenseGate gate = denseGate({twin, 1, true}, 1);
        Controls c = drawControls(twin, gate, target % 2 * 7, true);
        applyMultiStateControlledCompMatr1(twin.qureg, c.qubits, c.states, target, getCompMatr1(gate.rows));
        applyToModel(twin, gate, c);
        twin.check("the state after a gate on qubit " + std::to_string(target));
    }
}

// A factored gate owes the state a scale. Thousands of them must neither overflow nor lose precision.
CASE(aLongQueueOnFewQubits) {
    Twin twin({options.gpu ? 13 : 12, false});
    for (int i = 0; i < (options.light ? 300 : 3000); i++) {
        int target = i % 3, control = (i + 1) % 3;
        qreal angle = i % 4 ? PI / 2 : PI - 1e-3;
        applyRotateY(twin.qureg, target, angle);
        twin.model.apply({{target}, rotation(pauli("Y"), angle)});
        applyControlledPauliZ(twin.qureg, control, target);
        twin.model.apply({{target}, pauli("Z")}, {{control}, {1}});
    }
    requireNear(readAmps(twin.qureg), twin.model.amps, "the state", 10 * TOLERANCE * largestMagnitude(twin.model.amps));
}

// A small GPU register plans each full queue on another thread. The batches must keep their order, whether or not the
// last is full, and an initialisation must drop them all.
CASE(severalFullQueues) {
    const int highest = 12;
    Twin twin({highest + 1, false});
    Random random{options.seed};
    for (auto [count, isRead] : {std::pair{3 * 4096 + 5, false}, {4096, true}, {4 * 4096 + 7, true}}) {
        initZeroState(twin.qureg);
        // The qubits between the ends are entangled, so that the whole register is swept.
        applyHadamard(twin.qureg, 1);
        for (int t = 2; t < highest; t++) applyControlledPauliX(twin.qureg, t - 1, t);
        State ends{2, false, {std::sqrt(0.5), 0, 0, 0}};
        for (int i = 0; i < count; i++) {
            int end = random.below(2);
            qreal angle = random.uniform();
            if (i % 8) {
                applyRotateY(twin.qureg, end * highest, angle);
                ends.apply({{end}, rotation(pauli("Y"), angle)});
            } else {
                applyControlledRotateX(twin.qureg, (1 - end) * highest, end * highest, angle);
                ends.apply({{end}, rotation(pauli("X"), angle)}, {{1 - end}, {1}});
            }
        }
        for (int i = 0; i < 4 && isRead; i++) {
            qcomp amp = getQuregAmp(twin.qureg, i % 2 + (i / 2 << highest));
            requireNear(Complex(amp), ends.amps[i], "an amplitude", 10 * TOLERANCE);
        }
    }
}

}  // namespace
