// Channels on a state vector. The mean of its trajectories must be the reference's density matrix.
#include "../suite/suite.hpp"

#include <cmath>
#include <functional>

namespace {

const Shape SHAPE{5, false};
const Ints ONE{4}, TWO{4, 1};

// In a random state every string is near 0, where a wrong channel would not show.
State startingState() {
    State state{SHAPE.numQubits, false, Vector(1 << SHAPE.numQubits)};
    state.amps[0] = 1;
    state.apply({ONE, rotation(pauli("Y"), 1)});
    state.apply({TWO, rotation(pauli("ZX"), 0.8)});
    state.apply({{4, 0}, rotation(pauli("XY"), 0.5)});
    state.apply({ONE, rotation(pauli("Z"), 0.8)});
    return state;
}

// Every Pauli string on the targets must agree within five standard errors.
void requireMean(const Ints& targets, const State& expected, std::function<void(Qureg)> mix) {
    Twin twin(SHAPE);
    setQuregNoiseSampling(twin.qureg, 1);
    State start = startingState();
    std::vector<Operator> strings;
    for (int i = 0; i < 1 << 2 * targets.size(); i++)
        strings.push_back({targets, pauli(std::string{"IXYZ"[i % 4], "IXYZ"[i / 4]}.substr(0, targets.size()))});
    std::vector<double> sums(strings.size()), squares(strings.size());
    int count = (options.light ? 100 : 1000) * options.rounds;
    for (int trajectory = 0; trajectory < count; trajectory++) {
        twin.load(start);
        mix(twin.qureg);
        State state{SHAPE.numQubits, false, readAmps(twin.qureg)};
        requireNear(dot(state.amps, state.amps), 1, "the norm of a trajectory");
        for (size_t i = 0; i < strings.size(); i++) {
            double value = state.expectation(strings[i]).real();
            sums[i] += value / count, squares[i] += value * value / count;
        }
    }
    for (size_t i = 0; i < strings.size(); i++) {
        double error = std::sqrt(std::abs(squares[i] - sums[i] * sums[i]) / count);
        requireNear(sums[i], expected.expectation(strings[i]), "the mean of string " + std::to_string(i), 5 * error + 3.0 / count);
    }
}

void requireKraus(const Ints& targets, const std::vector<Matrix>& kraus, std::function<void(Qureg)> mix) {
    State expected = startingState().toDensity();
    expected.applyKraus(targets, kraus);
    requireMean(targets, expected, mix);
}

std::vector<Matrix> errors(const std::vector<std::string>& strings, double prob) {
    std::vector<Matrix> kraus{std::sqrt(1 - prob) * identity(size_t(1) << strings[0].size())};
    for (const std::string& letters : strings) kraus.push_back(std::sqrt(prob / strings.size()) * pauli(letters));
    return kraus;
}

CASE(trajectoriesOfPauliChannels) {
    requireKraus(ONE, errors({"Z"}, 0.3), [](Qureg q) { mixDephasing(q, 4, 0.3); });
    requireKraus(ONE, errors({"X", "Y", "Z"}, 0.4), [](Qureg q) { mixDepolarising(q, 4, 0.4); });
    requireKraus(ONE, errors({"X", "X", "X", "Y", "Z", "Z"}, 0.6), [](Qureg q) { mixPaulis(q, 4, 0.3, 0.1, 0.2); });
    requireKraus(TWO, errors({"ZI", "IZ", "ZZ"}, 0.5), [](Qureg q) { mixTwoQubitDephasing(q, 4, 1, 0.5); });
    std::vector<std::string> all;
    for (int i = 1; i < 16; i++) all.push_back({"IXYZ"[i / 4], "IXYZ"[i % 4]});
    requireKraus(TWO, errors(all, 0.5), [](Qureg q) { mixTwoQubitDepolarising(q, 4, 1, 0.5); });
}

CASE(trajectoriesOfDamping) {
    requireKraus(ONE, {diagonal({1, 0.6}), dense({0, 0.8, 0, 0})}, [](Qureg q) { mixDamping(q, 4, 0.64); });
}

// The operators are two blocks of a unitary's first columns.
CASE(trajectoriesOfKrausMapsAndSuperoperators) {
    for (const Ints& targets : {ONE, TWO}) {
        size_t dim = size_t(1) << targets.size();
        std::vector<Matrix> kraus(2, {dim, {}});
        for (auto entry : Random{options.seed}.unitary(targets.size() + 1).entries)
            if (entry.col < dim) kraus[entry.row / dim].entries.push_back({entry.row % dim, entry.col, entry.value});
        Owned map(createInlineKrausMap(targets.size(), 2, {toRows(kraus[0]), toRows(kraus[1])}));
        requireKraus(targets, kraus, [&](Qureg q) { mixKrausMap(q, targets, map); });
        Matrix super = kronecker(conjugate(kraus[0]), kraus[0]) + kronecker(conjugate(kraus[1]), kraus[1]);
        Owned op(createInlineSuperOp(targets.size(), toRows(super)));
        requireKraus(targets, kraus, [&](Qureg q) { mixSuperOp(q, targets, op); });
    }
}

CASE(trajectoriesOfMixedRegisters) {
    Twin other(SHAPE, 1);
    State expected = startingState().toDensity();
    expected.scale(0.7), expected.add(0.3, other.model.toDensity());
    requireMean(TWO, expected, [&](Qureg q) { mixQureg(q, other.qureg, 0.3); });
}

CASE(stateVectorsTakeChannelsOnlyWhileSampling) {
    Twin twin(SHAPE);
    auto isRefused = [](auto call, const char* phrase) { return failureOf(call).find(phrase) != std::string::npos; };
    setQuregNoiseSampling(twin.qureg, 1);
    Owned transposition(createInlineSuperOp(1, toRows(0.5 * (pauli("II") + pauli("XX") + pauli("YY") + pauli("ZZ")))));
    REQUIRE(isRefused([&] { mixSuperOp(twin.qureg, ONE, transposition); }, "not completely positive"));
    setQuregNoiseSampling(twin.qureg, 0);
    REQUIRE(isRefused([&] { mixDamping(twin.qureg, 0, 0.1); }, "Expected a density matrix"));
    twin.check();
}

}  // namespace
