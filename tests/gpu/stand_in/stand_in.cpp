#include "stand_in.hpp"

#include <cstdlib>

StandIn& standIn() {
    static StandIn* state = [] {
        auto* fresh = new StandIn;
        if (const char* bytes = std::getenv("STAND_IN_MEMORY")) fresh->memory = std::stoull(bytes);
        if (const char* name = std::getenv("STAND_IN_ARCHITECTURE")) fresh->architecture = name;
        return fresh;
    }();
    return *state;
}

int& pushedContexts() {
    thread_local int count = 0;
    return count;
}
