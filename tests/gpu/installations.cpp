// How the library copes with NVIDIA's software when it is old, mismatched or missing, and with the kernel cache.
#include "on_stand_in.hpp"

#include <sys/stat.h>

#include <clocale>
#include <filesystem>
#include <fstream>

using namespace cases;
namespace fs = std::filesystem;

namespace {

void oldDriverIsNamed() {
    standIn().version = 11080;
    requireRefusal(start, "supports CUDA 11.8");
}

void missingCompilerFallsBackUnlessDemanded() {
    setenv("QUEST_NVRTC", "/nowhere/libnvrtc.so", true), setenv("QUEST_GPU", "on", true);
    requireRefusal(start, "set QUEST_NVRTC");
    initQuESTEnv();
    require(!getQuESTEnv().isGpuAccelerated, "an unusable GPU was chosen");
}

void compileFailureIsReported() {
    setenv("QUEST_KERNEL_CACHE", "/dev/null/cache", true), setenv("STAND_IN_CANNOT_COMPILE", "1", true);
    start();
    requireRefusal(runBellPair, "could not compile");
}

void cacheSurvivesAbuse() {
    TemporaryFolder temporary;
    const std::string& folder = temporary.name;
    umask(022);
    auto run = [&](const std::string& cache, bool mayCompile) {
        std::string fault = runInChild([&] {
            setenv("QUEST_KERNEL_CACHE", cache.c_str(), true);
            if (!mayCompile) setenv("STAND_IN_CANNOT_COMPILE", "1", true);
            start(), runBellPair();
        }).fault();
        require(fault.empty(), fault);
    };
    pid_t rival = fork();
    run(folder, true);
    if (!rival) _exit(0);
    int status = -1;
    require(waitpid(rival, &status, 0) == rival && !status, "a process that filled the cache at the same time failed");
    run(folder, false);

    int numFiles = 0;
    for (const fs::path& file : fs::directory_iterator(folder)) {
        require(fs::status(file).permissions() == fs::perms(0644), "other users cannot read the cache");
        if (numFiles++ % 2) fs::resize_file(file, fs::file_size(file) / 2);
        else std::fstream(file).seekp(100) << "damage";
    }
    require(numFiles >= 2, "the cache was not filled");
    run(folder, true), run(folder, false);
    run("/dev/null/unwritable", true);
}

void adviceSuits(int driver, const char* architecture, const std::string& package) {
    standIn().version = driver, standIn().architecture = architecture;
    setenv("QUEST_NVRTC", "/nowhere/libnvrtc.so", true);
    requireRefusal(start, " " + package + " Python package");
}

void compilingKeepsTheLocale() {
    setenv("QUEST_KERNEL_CACHE", "/dev/null/cache", true);
    require(std::setlocale(LC_CTYPE, "C.UTF-8"), "there is no locale to try");
    std::string before = std::setlocale(LC_ALL, nullptr);
    start(), runBellPair();
    require(before == std::setlocale(LC_ALL, nullptr), "the locale changed");
}

// The copy on the loader's path claims to be CUDA 13's, and the same file in a toolkit's folder CUDA 12's.
void cusparseSuitsTheDriver(int driver, size_t copiesLeft) {
    TemporaryFolder toolkit;
    fs::create_directory_symlink(fs::path(std::getenv("QUEST_NVRTC")).parent_path(), toolkit.name + "/lib");
    setenv("CUDA_HOME", toolkit.name.c_str(), true);
    standIn().version = driver, standIn().cusparseVersions = {6, 5};
    start();
    Qureg q = createCustomQureg(3, 0, 0, 1, 0);
    SparseMatr matrix = createSparseMatrFromPauliStrSum(createInlinePauliStrSum("2 ZZZ"), 3);
    requireNear(calcExpecSparseMatr(q, matrix), 2, "an expectation value");
    require(standIn().cusparseVersions.size() == copiesLeft, "the wrong copy of cuSPARSE was chosen");
}

void codeIsUnderstood(int code, const std::string& words) {
    start(), runBellPair();
    standIn().failureCode = code, standIn().callToFail = standIn().numCalls + 1;
    requireRefusal(runBellPair, words);
}

}  // namespace

int main() {
    Tally tally;
    tally.runApart({
        {"an old driver is named", oldDriverIsNamed},
        {"a missing compiler falls back unless demanded", missingCompilerFallsBackUnlessDemanded},
        {"a compile failure is reported", compileFailureIsReported},
        {"the cache survives abuse", cacheSurvivesAbuse},
        {"advice suits a CUDA 13 driver", [] { adviceSuits(13000, "90", "nvidia-cuda-nvrtc"); }},
        {"advice suits a CUDA 12 driver", [] { adviceSuits(12040, "90", "nvidia-cuda-nvrtc-cu12"); }},
        {"advice suits Volta", [] { adviceSuits(13000, "70", "nvidia-cuda-nvrtc-cu12"); }},
        {"compiling keeps the locale", compilingKeepsTheLocale},
        {"cuSPARSE suits a CUDA 13 driver", [] { cusparseSuitsTheDriver(13000, 1); }},
        {"cuSPARSE suits a CUDA 12 driver", [] { cusparseSuitsTheDriver(12080, 0); }},
        {"a contained error is sticky", [] { codeIsUnderstood(226, "cannot be used again"); }},
        {"the end of an MPS client is sticky", [] { codeIsUnderstood(810, "cannot be used again"); }},
        {"an unknown code is named", [] { codeIsUnderstood(12345, "code 12345"); }},
    });
    return tally.finish();
}
