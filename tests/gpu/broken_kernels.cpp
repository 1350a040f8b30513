// On a card that is untried, a kernel that does not work is caught before it touches a register.
// broken_kernels [KERNEL...]: without arguments, every kernel is broken in turn.
#include "on_stand_in.hpp"

#include <fstream>
#include <iterator>

using namespace cases;
namespace fs = std::filesystem;

namespace {

std::string broken;

// A cache with every kernel's machine code, and every verdict but the broken kernel's.
void forgetVerdict(const TemporaryFolder& cache) {
    for (const fs::path& file : fs::directory_iterator(std::getenv("QUEST_KERNEL_CACHE")))
        if (file.extension() != ".passed" || file.filename().string().rfind(broken + "-", 0))
            fs::create_symlink(file, cache.name / file.filename());
    setenv("QUEST_KERNEL_CACHE", cache.name.c_str(), true);
}

void isCaught() {
    TemporaryFolder cache;
    forgetVerdict(cache);
    standIn().beforeLaunch = [](const std::string& kernel, void*) { return kernel != broken; };
    start(), setQuESTValidationEpsilon(0);
    requireRefusal([] { tour.everyKernel(); }, "On the Stand-in GPU (" + standIn().architecture + "), the kernel " + broken + " ");
    require(!tour.numWrong, "a wrong number was returned");
}

void verdictIsKept() {
    start(), runBellPair();
    require(standIn().mostBytesInUse < 4096, "a trial ran again");
}

}  // namespace

int main(int argc, char** argv) {
    require(proveKernels(), "the tour failed with no kernel broken");
    std::ifstream list(KERNEL_LIST);
    std::vector<std::string> names(argv + 1, argv + argc);
    if (names.empty()) names.assign(std::istream_iterator<std::string>(list), {});
    Cases cases{{"the verdict is kept", verdictIsKept}};
    for (const std::string& name : names)
        if (standIn().launchesKernel(name)) cases.push_back({name, [=] { broken = name, isCaught(); }});
    Tally tally;
    tally.runApart(cases);
    return tally.finish();
}
