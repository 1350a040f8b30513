// What a test can see and change of the stand-in CUDA driver or HIP runtime.
//
// The environment chooses the card: STAND_IN_ARCHITECTURE (90 by default, or a name such as gfx950) and
// STAND_IN_MEMORY (bytes, default 8 GiB).
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

enum class Failure {
    AT_ONCE,
    // Queued work seems to start, does nothing, and fails its stream's next synchronisation.
    LATE,
    // As LATE, with an error after which CUDA refuses every call.
    STICKY,
};

struct StandIn {
    std::string name = "Stand-in GPU", architecture = "90";
    uint64_t memory = 8ull << 30;
    bool sharesHostMemory = false;
    int version = 13000;
    // The minor version of each copy of cuSPARSE, in the order that they are asked. Any further one is CUDA 12's.
    std::vector<int> cusparseVersions;
    // Without this, memory is only addresses and kernels are only checked, so a state can have any size.
    bool computes = true;
    // Calls are numbered from 1. This hook runs once a call is counted, and may still choose to fail it.
    void (*beforeCall)(const std::string& name, bool isQueued) = [](const std::string&, bool) {};
    long callToFail = 0;
    Failure failure = Failure::AT_ONCE;
    int failureCode = 999, stickyCode = 700;
    // This may change the kernel's copy of its argument. If it returns false, the kernel does nothing.
    bool (*beforeLaunch)(const std::string& kernel, void* argument) = [](const std::string&, void*) { return true; };

    long numCalls = 0;
    std::string failedCall;
    std::map<std::string, long> launches;
    uint64_t mostWorkItems = 0, bytesInUse = 0, mostBytesInUse = 0;
    long copiesToDevice = 0, copiesToHost = 0, pendingCopies = 0, liveStreams = 0, deviceWaits = 0, streamWaits = 0;
    bool isThreadBound = false;

    bool isAmd() const { return architecture[0] == 'g'; }
    // One kernel's parameter is too large for AMD's cards, which use another in its place.
    bool launchesKernel(const std::string& name) const { return !isAmd() || name != "bequest_dense_1024"; }
};

StandIn& standIn();
// How many contexts this thread has pushed and not popped.
int& pushedContexts();
