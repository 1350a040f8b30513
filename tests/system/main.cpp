// system [gpu] [CASE...]
#include "system.hpp"

int main(int argc, char** argv) {
    chooseDevice(argv);
    Cases chosen;
    for (const Case& each : usesGpu ? gpuCases : cpuCases)
        if (argc == 1 + usesGpu || hasArgument(argv, each.name)) chosen.push_back(each);
    if (chosen.empty()) return std::puts("there is no such case"), 2;
    Tally tally;
    tally.runApart(chosen);
    return tally.finish();
}
