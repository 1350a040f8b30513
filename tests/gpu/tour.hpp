// A program that uses every kernel, on the lowest and the highest qubits of a register of any size, and knows each
// answer in closed form.
#pragma once

#include "quest.h"

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

// What the error handler throws.
struct Refusal : std::runtime_error {
    using runtime_error::runtime_error;
};

struct Tour {
    using Action = std::function<void()>;

    // Past a tile, by enough that a Fourier transform needs a sweep to put its qubits back in order.
    static constexpr int FEWEST_QUBITS = sizeof(qreal) == 4 ? 15 : 14;

    // Makes each call to the library.
    std::function<void(const Action&)> makeCall = [](const Action& call) { call(); };
    // Plays each scene. A scene initialises the registers that it uses, so it can be played again.
    std::function<void(const std::string&, const Action&)> play = [](auto&, const Action& scene) { scene(); };
    bool checksAnswers = true;

    // The registers of the scene being played.
    std::vector<Qureg> registers;
    int numAnswers = 0, numWrong = 0, numRefusals = 0;

    void oneState(int numQubits);
    void twoStates(int numQubits);
    void densityMatrix(int numQubits);
    // All three, at the smallest sizes that use every kernel.
    void everyKernel() { oneState(FEWEST_QUBITS), twoStates(6), densityMatrix(4); }
};

// Makes errors throw a Refusal, and counts them in `tour`.
void watchErrors(Tour& tour);

// Plays the tour in a child process, which leaves every kernel and its verdict in the cache. Returns whether it passed.
bool proveKernels();
