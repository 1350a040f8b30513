// Cases about the process itself: its threads, its children and its memory. Each has a process of its own.
#pragma once

#include "../isolated/cases.hpp"

#include <cmath>
#include <stdexcept>

using namespace cases;
using Reals = std::vector<qreal>;

constexpr bool SINGLE = sizeof(qreal) == 4;
constexpr double TOL = SINGLE ? 2e-4 : 1e-11;

struct Refusal : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// From here on an error is an exception.
inline void startUnseeded() {
    initQuESTEnv();
    setQuESTInputErrorHandler([](const char* call, const char* why) { throw Refusal(std::string(call) + ": " + why); });
}

inline void start() {
    startUnseeded();
    setQuESTSeeds({2026});
}

// The error that a call meets, or "".
inline std::string refusalOf(const std::function<void()>& call) {
    try {
        call();
    } catch (const Refusal& refusal) {
        return refusal.what();
    }
    return "";
}

inline void requireRefusal(const std::string& phrase, const std::function<void()>& call) {
    std::string refusal = refusalOf(call);
    require(refusal.find(phrase) != std::string::npos, "expected '" + phrase + "', but the error was '" + refusal + "'");
}

// An entangled state with no symmetry.
inline void scramble(Qureg q) {
    initZeroState(q);
    for (int t = 0; t < q.numQubits; t++) applyRotateY(q, t, 0.4 + 0.21 * t), applyRotateZ(q, t, 0.9 - 0.13 * t);
    for (int t = 1; t < q.numQubits; t++) applyControlledRotateX(q, t - 1, t, 0.7 + 0.05 * t);
}

// A number in /proc/self/status.
inline long statusField(const char* name) {
    char line[256];
    long value = -1;
    FILE* status = std::fopen("/proc/self/status", "r");
    while (std::fgets(line, sizeof line, status))
        if (!std::strncmp(line, name, std::strlen(name))) value = std::atol(line + std::strlen(name));
    std::fclose(status);
    return value;
}

// Caps the address space at what the process has now, plus some MiB, as a batch system would.
inline void leaveRoom(long mebibytes) {
    rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    limit.rlim_cur = (statusField("VmSize:") << 10) + (mebibytes << 20);
    require(setrlimit(RLIMIT_AS, &limit) == 0, "cannot limit the address space");
}

inline Cases cpuCases, gpuCases;

#define LISTED_CASE(name, onGpu)                                                                      \
    static void name();                                                                               \
    [[maybe_unused]] static const bool name##Listed =                                                 \
        (cpuCases.push_back({#name, name}), onGpu ? gpuCases.push_back({#name, name}) : void(), true); \
    static void name()

#define CASE(name) LISTED_CASE(name, true)
#define CPU_CASE(name) LISTED_CASE(name, false)
