// Settings of the whole process.
#include "suite.hpp"

#include <cstdlib>

// One file of the suite that named cpuAmps without QUEST_PLAIN_AMPS would keep every case from reaching the planner.
CASE(gatesAreQueuedAsTheEnvironmentAsks) {
    if (options.gpu) throw Skip{"a GPU register's cpuAmps are only a copy"};
    const char* fusion = std::getenv("QUEST_FUSION");
    Twin twin({14, false});
    syncQuregFromGpu(twin.qureg);
    qcomp before = twin.qureg.cpuAmps[0];
    applyPauliX(twin.qureg, 0);
    REQUIRE((twin.qureg.cpuAmps[0] == before) == (fusion && fusion == std::string("on")));
}

// Programs that tune QuEST turn validation off to try sizes that are not whole warps.
CASE(threadsPerBlockAreCheckedOnlyWhileValidating) {
    int initial = getQuESTNumGpuThreadsPerBlock();
    setQuESTNumGpuThreadsPerBlock(256);
    REQUIRE(failureOf([] { setQuESTNumGpuThreadsPerBlock(31); }).find("(31)") != std::string::npos);
    REQUIRE(getQuESTNumGpuThreadsPerBlock() == 256);

    setQuESTValidationOff();
    std::string failure = failureOf([] { setQuESTNumGpuThreadsPerBlock(31); });
    setQuESTValidationOn();
    require(failure.empty(), failure);
    REQUIRE(getQuESTNumGpuThreadsPerBlock() == 31);
    setQuESTNumGpuThreadsPerBlock(initial);
}
