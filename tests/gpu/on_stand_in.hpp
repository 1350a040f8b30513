// What the cases that run on the stand-in share. Each has a process of its own.
#pragma once

#include "../isolated/cases.hpp"
#include "stand_in/stand_in.hpp"
#include "tour.hpp"

#include <filesystem>

namespace cases {

inline Tour tour;

struct TemporaryFolder {
    std::string name = std::filesystem::temp_directory_path() / "bequest-XXXXXX";
    TemporaryFolder() { require(mkdtemp(name.data()), "no folder could be made"); }
    ~TemporaryFolder() { std::filesystem::remove_all(name); }
};

inline void start() {
    watchErrors(tour);
    initCustomQuESTEnv(0, 1, 0);
}

inline void requireRefusal(const Tour::Action& call, const std::string& words) {
    try {
        call();
    } catch (const Refusal& refusal) {
        return require(std::strstr(refusal.what(), words.c_str()), "the error was: " + std::string(refusal.what()));
    }
    fail("there was no error");
}

inline void runBellPair() {
    Qureg q = createCustomQureg(2, 0, 0, 1, 0);
    applyHadamard(q, 0), applyControlledPauliX(q, 0, 1);
    requireNear(calcProbOfQubitOutcome(q, 1, 1), 0.5, "a Bell pair's probability");
    destroyQureg(q);
}

}  // namespace cases
