// Different registers may be used from different threads at once, and calls on one register take turns.
#include "process.hpp"

#include <pthread.h>

#include <thread>

namespace {

void inThreads(int count, const std::function<void(int)>& body) {
    std::vector<std::thread> threads;
    for (int i = 0; i < count; i++) threads.emplace_back(body, i);
    for (auto& thread : threads) thread.join();
}

void registersInThreads() {
    inThreads(4, [](int i) {
        for (int round = 0; round < 3; round++) runCircuit(11 + 2 * i, 0.1 * (1 + i + round));
    });
}

// Holds up any thread that touches the first whole page of some memory, so that a test can stop a call half-way.
class Roadblock {
public:
    explicit Roadblock(void* memory) : page(static_cast<char*>(memory) + -uintptr_t(memory) % sysconf(_SC_PAGESIZE)) {
        reached = lifted = false;
        std::signal(SIGSEGV, [](int) {
            for (reached = true; !lifted;) usleep(100);
        });
        require(mprotect(page, 1, PROT_NONE) == 0, "cannot protect a page");
    }
    ~Roadblock() { std::signal(SIGSEGV, SIG_DFL); }

    void awaitThread() {
        while (!reached) usleep(100);
    }

    void lift() {
        mprotect(page, 1, PROT_READ | PROT_WRITE);
        lifted = true;
    }

private:
    void* page;
    static inline std::atomic<bool> reached, lifted;
};

// A lock that all registers shared would hang this. No clock is needed.
void oneRegisterHeldUp() {
    Qureg held = createQureg(17);
    int* target = shared<int>();
    // On the CPU the gate stops inside its kernel, with the thread pool taken. On a GPU it stops at its argument.
    Roadblock roadblock(usesGpu ? static_cast<void*>(target) : held.cpuAmps);
    std::thread first([&] { applyMultiQubitNot(held, target, 1), syncSubQuregFromGpu(held, 0, 1); });
    roadblock.awaitThread();

    std::atomic<bool> secondIsDone = false;
    std::thread second([&] {
        requireNear(getQuregAmp(held, 1), 1, "the amplitude that the waiting thread read");
        secondIsDone = true;
    });
    runCircuit(17, 0.4);
    require(!secondIsDone, "a call ran on a register that was in use");
    roadblock.lift();
    first.join(), second.join();
    destroyQureg(held);
}

// A lost or torn rotation would change the total angle.
void oneRegisterInThreads() {
    Qureg q = createQureg(15);
    inThreads(4, [&](int i) {
        for (int round = 0; round < 25; round++) {
            applyRotateY(q, 14 * (round % 2), 1.0 / 64);
            if (round % 8 == i) requireNear(calcTotalProb(q), 1, "the total probability");
            if (round % 12 == i) syncQuESTEnv();
        }
    });
    requireNear(getQuregAmp(q, 0), std::cos(52.0 / 128) * std::cos(48.0 / 128), "the first amplitude");
}

// Calls that lock the same two registers in opposite orders.
void operandsInThreads() {
    Qureg q[] = {createQureg(12), createQureg(12)};
    inThreads(4, [&](int i) {
        for (int round = 0; round < 50; round++) {
            setQuregToClone(q[i % 2], q[1 - i % 2]);
            requireNear(calcInnerProduct(q[i % 2], q[1 - i % 2]), 1, "the inner product");
        }
    });
}

// Six qubits are too many to be copied into a queued gate, so every thread reads the one matrix.
void oneMatrixInThreads() {
    CompMatr increment = createCompMatr(6);
    for (int column = 0; column < 64; column++) increment.cpuElems[(column + 1) % 64][column] = 1;
    syncCompMatr(increment);
    inThreads(4, [&](int i) {
        Qureg q = createQureg(12);
        for (int round = 0; round < 5 + i; round++) applyCompMatr(q, {0, 1, 2, 3, 4, 5}, increment);
        requireNear(getQuregAmp(q, 5 + i), 1, "the counter's amplitude");
        destroyQureg(q);
    });
    destroyCompMatr(increment);
}

void smallStack() {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    pthread_t thread;
    auto body = [](void*) -> void* { return runCircuit(17, 0.4), nullptr; };
    require(pthread_create(&thread, &attributes, body, nullptr) == 0, "cannot start a thread");
    pthread_join(thread, nullptr);
}

void destroyedWhileInUse() {
    countReports();
    Qureg q = createQureg(13);
    std::atomic<int> numCalls = 0;
    inThreads(3, [&](int i) {
        if (i == 0) {
            while (numCalls < 20) usleep(100);
            return destroyQureg(q);
        }
        for (qreal total; !std::isnan(total = calcTotalProb(q)); numCalls++, usleep(10)) requireNear(total, 1, "the total");
        require(std::strstr(getQuESTLastError(), "destroyed"), getQuESTLastError());
    });
    require(numReports == 2, "reported " + std::to_string(numReports) + " of two late calls");
}

void lastErrorBelongsToItsThread() {
    countReports();
    Qureg q = createQureg(3);
    inThreads(4, [&](int i) {
        require(!getQuESTLastError(), "a new thread has an error");
        require(std::isnan(calcProbOfQubitOutcome(q, 70 + i, 0)), "a refused calculation returned a number");
        while (numReports < 4) usleep(100);
        require(std::strstr(getQuESTLastError(), std::to_string(70 + i).c_str()), "another thread's error");
    });
    require(!getQuESTLastError(), "the main thread has an error");
}

}  // namespace

// Those that change the error handler come last.
const Cases THREAD_CASES = {
    {"registers in threads", registersInThreads},
    {"one register held up", oneRegisterHeldUp},
    {"one register in threads", oneRegisterInThreads},
    {"operands in threads", operandsInThreads},
    {"one matrix in threads", oneMatrixInThreads},
    {"small stack", smallStack},
    {"destroyed while in use", destroyedWhileInUse},
    {"last error belongs to its thread", lastErrorBelongsToItsThread},
};
