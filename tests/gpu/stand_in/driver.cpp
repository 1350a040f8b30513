// A stand-in for the CUDA driver. It checks and counts calls, fails the one that it is told to, and runs kernels that
// compiler.cpp has built. A copy to the host happens as late as CUDA allows.
#include "stand_in.hpp"
#include "threads.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <vector>

namespace {

enum Status { SUCCESS = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, ILLEGAL_ADDRESS = 700, UNKNOWN = 999 };

// Far fewer than a real card's, so that kernels have to loop over their blocks.
constexpr unsigned MAX_COMPUTED_BLOCKS = 24;

struct Stream {
    std::vector<std::pair<void*, std::string>> copiesToHost;
    bool failed = false;
};

struct Kernel {
    void* library;
    std::string name;
    unsigned maxSharedBytes = 48 << 10;

    unsigned constant(const char* symbol) const { return *static_cast<unsigned*>(dlsym(library, symbol)); }
};

std::mutex oneCall;
std::map<char*, size_t> allocations;
thread_local int contexts = 0;
bool isRuined = false;

uint64_t setting(const char* name, uint64_t otherwise) {
    return std::getenv(name) ? std::strtoull(std::getenv(name), nullptr, 10) : otherwise;
}

int architecture() { return setting("STAND_IN_ARCHITECTURE", 90); }
unsigned maxSharedBytes() { return (architecture() == 75 ? 64 : architecture() == 120 ? 99 : 163) << 10; }
unsigned maxBlocks() { return standIn().computes ? MAX_COMPUTED_BLOCKS : INT32_MAX; }

bool isDueToFail(const char* name, bool isQueued = false) {
    standIn().numCalls++;
    standIn().beforeCall(isQueued);
    if (standIn().numCalls != standIn().callToFail) return false;
    standIn().failedCall = name;
    return true;
}

Status fault() {
    isRuined |= standIn().failure == Failure::STICKY;
    return isRuined ? ILLEGAL_ADDRESS : UNKNOWN;
}

template <class Body> Status query(const char* name, Body body) {
    std::lock_guard lock(oneCall);
    return isDueToFail(name) ? fault() : body();
}

template <class Body> Status inContext(const char* name, Body body) {
    if (!contexts) misuse("a call was made with no current context");
    return query(name, [&] { return isRuined ? ILLEGAL_ADDRESS : body(); });
}

template <class Body> Status queue(const char* name, Stream* stream, Body body) {
    if (!contexts) misuse("work was queued with no current context");
    std::lock_guard lock(oneCall);
    if (isRuined) return ILLEGAL_ADDRESS;
    if (!isDueToFail(name, true)) return body();
    if (standIn().failure == Failure::AT_ONCE) return fault();
    stream->failed = true;
    return SUCCESS;
}

// A call that ends something does so even if it reports a failure.
template <class Body> Status release(const char* name, Body body) {
    std::lock_guard lock(oneCall);
    bool failed = body();
    return isDueToFail(name) || failed ? fault() : SUCCESS;
}

// Whether the bytes may be touched.
bool checkRange(char* address, size_t bytes) {
    auto after = allocations.upper_bound(address);
    if (after == allocations.begin() || address + bytes > std::prev(after)->first + std::prev(after)->second)
        misuse("a copy left its allocation");
    return standIn().computes;
}

}  // namespace

StandIn& standIn() {
    static StandIn* state = [] {
        auto* fresh = new StandIn;
        fresh->memory = setting("STAND_IN_MEMORY", 8ull << 30);
        return fresh;
    }();
    return *state;
}

int pushedContexts() { return contexts; }

extern "C" {

Status cuGetErrorName(Status, const char** name) { return *name = "STAND_IN_ERROR", SUCCESS; }
Status cuGetErrorString(Status, const char** text) { return *text = "a planted failure", SUCCESS; }

Status cuInit(unsigned) {
    return query(__func__, [] { return SUCCESS; });
}
Status cuDriverGetVersion(int* version) {
    return query(__func__, [&] { return *version = standIn().version, SUCCESS; });
}
Status cuDeviceGetCount(int* count) {
    return query(__func__, [&] { return *count = 1, SUCCESS; });
}
Status cuDeviceGet(int* device, int ordinal) {
    return query(__func__, [&] { return (*device = ordinal) ? INVALID_VALUE : SUCCESS; });
}
Status cuDeviceGetName(char* name, int length, int) {
    return query(__func__, [&] { return std::strncpy(name, "Stand-in GPU", length), SUCCESS; });
}
Status cuDeviceGetUuid_v2(char* uuid, int) {
    return query(__func__, [&] { return std::memset(uuid, 7, 16), SUCCESS; });
}

Status cuDeviceGetAttribute(int* value, int attribute, int) {
    enum { MAX_GRID = 5, MULTIPROCESSORS = 16, MAJOR = 75, MINOR = 76, MAX_SHARED = 97 };
    const std::map<int, int> values{{MAX_GRID, maxBlocks()},
                                    {MULTIPROCESSORS, standIn().computes ? 2 : 132},
                                    {MAJOR, architecture() / 10},
                                    {MINOR, architecture() % 10},
                                    {MAX_SHARED, maxSharedBytes()}};
    return query(__func__, [&] { return *value = values.at(attribute), SUCCESS; });
}

Status cuDevicePrimaryCtxRetain(void** context, int) {
    return query(__func__, [&] { return *context = &allocations, SUCCESS; });
}
Status cuCtxPushCurrent_v2(void*) {
    return query(__func__, [] { return contexts++, SUCCESS; });
}
Status cuCtxSetCurrent(void*) {
    return query(__func__, [] { return SUCCESS; });
}
Status cuCtxSynchronize() {
    return inContext(__func__, [] { return SUCCESS; });
}
Status cuCtxPopCurrent_v2(void**) {
    return release(__func__, [] { return contexts--, false; });
}

Status cuMemGetInfo_v2(size_t* free, size_t* total) {
    return inContext(__func__, [&] { return *total = standIn().memory, *free = *total - standIn().bytesInUse, SUCCESS; });
}

Status cuMemAlloc_v2(char** address, size_t bytes) {
    return inContext(__func__, [&] {
        StandIn& state = standIn();
        if (bytes > state.memory - state.bytesInUse || !(*address = mapGuarded(bytes, state.computes)))
            return OUT_OF_MEMORY;
        allocations[*address] = bytes;
        state.mostBytesInUse = std::max(state.mostBytesInUse, state.bytesInUse += bytes);
        return SUCCESS;
    });
}

Status cuMemFree_v2(char* address) {
    return release(__func__, [&] {
        size_t bytes = allocations.at(address);
        unmapGuarded(address, bytes);
        allocations.erase(address);
        standIn().bytesInUse -= bytes;
        return isRuined;
    });
}

Status cuStreamCreate(Stream** stream, unsigned) {
    return inContext(__func__, [&] { return *stream = new Stream, standIn().liveStreams++, SUCCESS; });
}
Status cuStreamDestroy_v2(Stream* stream) {
    return release(__func__, [&] { return delete stream, standIn().liveStreams--, isRuined; });
}

Status cuStreamSynchronize(Stream* stream) {
    return release(__func__, [&] {
        for (auto& [to, bytes] : stream->copiesToHost) std::memcpy(to, bytes.data(), bytes.size());
        standIn().pendingCopies -= stream->copiesToHost.size();
        bool failed = stream->failed || isRuined;
        *stream = {};
        return failed;
    });
}

Status cuMemcpyDtoHAsync_v2(void* to, char* from, size_t bytes, Stream* stream) {
    return queue(__func__, stream, [&] {
        stream->copiesToHost.emplace_back(to, checkRange(from, bytes) ? std::string(from, bytes) : std::string(bytes, 0));
        return standIn().copiesToHost++, standIn().pendingCopies++, SUCCESS;
    });
}

Status cuMemcpyHtoDAsync_v2(char* to, const void* from, size_t bytes, Stream* stream) {
    return queue(__func__, stream, [&] {
        if (checkRange(to, bytes)) std::memcpy(to, from, bytes);
        return standIn().copiesToDevice++, SUCCESS;
    });
}

Status cuMemsetD8Async(char* to, unsigned char value, size_t bytes, Stream* stream) {
    return queue(__func__, stream, [&] {
        if (checkRange(to, bytes)) std::memset(to, value, bytes);
        return SUCCESS;
    });
}

Status cuModuleLoadData(Kernel** module, const char* code) {
    return inContext(__func__, [&] {
        int64_t length;
        std::memcpy(&length, code, sizeof length);
        // The file stays open, since the loader tells libraries apart by name.
        int file = memfd_create("kernel", MFD_CLOEXEC);
        if (write(file, code + sizeof length, length) != length) misuse("a kernel could not be written");
        *module = new Kernel{dlopen(("/proc/self/fd/" + std::to_string(file)).c_str(), RTLD_NOW), ""};
        if (!(*module)->library) misuse(dlerror());
        return SUCCESS;
    });
}

Status cuModuleUnload(Kernel* module) {
    return release(__func__, [&] { return delete module, isRuined; });
}

Status cuModuleGetFunction(Kernel** function, Kernel* module, const char* name) {
    return inContext(__func__, [&] {
        *function = module, module->name = name;
        return dlsym(module->library, name) ? SUCCESS : INVALID_VALUE;
    });
}

Status cuFuncSetAttribute(Kernel* function, int, unsigned sharedBytes) {
    return inContext(__func__, [&] {
        function->maxSharedBytes = sharedBytes;
        return sharedBytes <= maxSharedBytes() ? SUCCESS : INVALID_VALUE;
    });
}

Status cuLaunchKernel(Kernel* function, unsigned blocks, unsigned y, unsigned z, unsigned threads, unsigned threadsY,
                      unsigned threadsZ, unsigned sharedBytes, Stream* stream, void** arguments, void**) {
    return queue(__func__, stream, [&] {
        if (!blocks || blocks > maxBlocks() || y * z * threadsY * threadsZ != 1 || threads > 1024 ||
            threads != function->constant("blockSize") || sharedBytes > function->maxSharedBytes)
            misuse("a launch exceeded the device's limits");
        standIn().launches[function->name]++;
        standIn().mostWorkItems = std::max(standIn().mostWorkItems, uint64_t(blocks) * threads);
        alignas(16) static char parameter[32764];
        std::memcpy(parameter, arguments[0], function->constant("parameterBytes"));
        auto body = reinterpret_cast<KernelBody>(dlsym(function->library, "runThread"));
        if (standIn().computes) runGrid(body, parameter, blocks, threads, sharedBytes);
        return SUCCESS;
    });
}
}
