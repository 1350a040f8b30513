// What the drivers share: their lists of arguments, how often they run a workload, and which time they report.
#pragma once

#include <algorithm>
#include <chrono>
#include <numeric>
#include <sstream>
#include <string>
#include <vector>

inline std::vector<std::string> listed(const char* text) {
    std::vector<std::string> words;
    std::istringstream list(text);
    for (std::string word; std::getline(list, word, ',');) words.push_back(word);
    return words;
}

template <class Work>
double timed(Work work) {
    auto begin = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count();
}

// With `repeats` 0: one run if it takes a second, else at least 3, and up to 201 while they take under 30 ms in all.
inline bool wantsAnotherRun(const std::vector<double>& seconds, size_t repeats) {
    if (repeats) return seconds.size() < repeats;
    double spent = std::accumulate(seconds.begin(), seconds.end(), 0.0);
    if (seconds.size() < 3) return seconds.empty() || seconds.back() < 1;
    return spent < 0.03 && seconds.size() < 201;
}

inline double median(std::vector<double> seconds) {
    std::sort(seconds.begin(), seconds.end());
    return seconds[(seconds.size() - 1) / 2];
}

// The best of `repeats` runs or, if that is 0, of three unless the first is long. `prepare` is not timed.
template <class Prepare, class Work>
double bestSeconds(int repeats, bool onGpu, Prepare prepare, Work work) {
    // A GPU's first run may have to compile its kernels.
    double longSeconds = onGpu ? 30 : 1;
    std::vector<double> seconds;
    do {
        prepare();
        seconds.push_back(timed(work));
    } while (int(seconds.size()) < (repeats ? repeats : seconds[0] < longSeconds ? 3 : 1));
    return *std::min_element(seconds.begin(), seconds.end());
}
