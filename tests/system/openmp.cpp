// Threads as an OpenMP program sets them: openmp CASE. The runtime reads its variables as it loads, so CMake sets them.
#include "system.hpp"

#include <dirent.h>
#include <omp.h>
#include <sched.h>

#include <map>
#include <set>

namespace {

using Cores = std::set<int>;

Cores coresOf(pid_t thread) {
    cpu_set_t mask;
    require(sched_getaffinity(thread, sizeof mask, &mask) == 0, "cannot read a thread's cores");
    Cores cores;
    for (int core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &mask)) cores.insert(core);
    return cores;
}

// The cores of each thread of the process.
std::multiset<Cores> threads() {
    std::multiset<Cores> all;
    DIR* tasks = opendir("/proc/self/task");
    while (dirent* task = readdir(tasks))
        if (int id = std::atoi(task->d_name); id > 0) all.insert(coresOf(id));
    closedir(tasks);
    return all;
}

void work(Qureg q) {
    scramble(q);
    requireNear(calcTotalProb(q), 1, "the norm", TOL);
}

void placesAreTheRuntimes() {
    start();
    work(createQureg(18));
    std::multiset<Cores> ours = threads();
    std::vector<Cores> team(omp_get_max_threads());
#pragma omp parallel
    team[omp_get_thread_num()] = coresOf(0);
    require(ours == std::multiset<Cores>(team.begin(), team.end()), "the threads are not where OpenMP puts its own");
}

void countFollowsTheProgram() {
    omp_set_num_threads(1);
    start();
    Qureg q = createQureg(18);
    work(q);
    requireNear(threads().size(), 1, "the number of threads at first");
    omp_set_num_threads(3);
    work(q);
    requireNear(threads().size(), 3, "the number of threads once raised");

    omp_set_num_threads(1);
    usleep(100000);
    auto othersSeconds = [] {
        timespec all, own;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &own), clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &all);
        return double(all.tv_sec - own.tv_sec) + 1e-9 * double(all.tv_nsec - own.tv_nsec);
    };
    double before = othersSeconds();
    for (int round = 0; round < 10; round++) work(q);
    require(othersSeconds() - before < 2e-3, "other threads still work once the number is lowered");
}

void aParallelRegionStartsNoMoreThreads() {
    start();
#pragma omp parallel num_threads(2)
    work(createQureg(17));
    requireNear(threads().size(), 2, "the number of threads");
}

}  // namespace

int main(int argc, char** argv) {
    const std::map<std::string, void (*)()> all{
        {"places", placesAreTheRuntimes}, {"count", countFollowsTheProgram}, {"nested", aParallelRegionStartsNoMoreThreads}};
    setenv("QUEST_GPU", "off", true);
    all.at(argc == 2 ? argv[1] : "")();
}
