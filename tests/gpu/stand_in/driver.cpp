// A stand-in for the CUDA driver or, with HIP=1, for AMD's runtime. It checks and counts calls, fails the one that it is
// told to, and runs kernels that compiler.cpp has built. A copy to the host happens as late as CUDA allows.
#include "hip_names.hpp"
#include "stand_in.hpp"
#include "threads.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

namespace {

enum Status : int { SUCCESS = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, UNKNOWN = 999 };

constexpr unsigned MAX_ARGUMENT_BYTES = HIP ? 4096 : 32764;

// Far fewer than a real card's, so that kernels have to loop over their blocks.
constexpr unsigned MAX_COMPUTED_BLOCKS = 24;

unsigned maxSharedBytes();

struct Stream {
    std::vector<std::pair<void*, std::string>> copiesToHost;
    bool failed = false;
};

struct Kernel {
    void* library;
    std::string name;
    unsigned maxSharedBytes = HIP ? ::maxSharedBytes() : 48 << 10;

    unsigned constant(const char* symbol) const { return *static_cast<unsigned*>(dlsym(library, symbol)); }
};

std::mutex oneCall;
std::map<char*, size_t> allocations;
std::set<Stream*> streams;
thread_local Status lastError = SUCCESS;
bool isRuined = false;

unsigned maxSharedBytes() {
    const std::map<std::string, unsigned> kibibytes{{"70", 96}, {"80", 163}, {"90", 163}, {"120", 99}, {"gfx950", 160}};
    return (kibibytes.count(standIn().architecture) ? kibibytes.at(standIn().architecture) : 64) << 10;
}
unsigned maxBlocks() { return standIn().computes ? MAX_COMPUTED_BLOCKS : INT32_MAX; }

bool isDueToFail(const char* name, bool isQueued = false) {
    standIn().numCalls++;
    standIn().beforeCall(name, isQueued);
    if (standIn().numCalls != standIn().callToFail) return false;
    standIn().failedCall = name;
    return true;
}

Status fault() {
    isRuined |= standIn().failure == Failure::STICKY;
    return lastError = Status(isRuined ? standIn().stickyCode : standIn().failureCode);
}

template <class Body> Status query(const char* name, Body body) {
    std::lock_guard lock(oneCall);
    return isDueToFail(name) ? fault() : body();
}

template <class Body> Status inContext(const char* name, Body body) {
    if (!pushedContexts()) misuse("a call was made with no current context");
    return query(name, [&] { return isRuined ? fault() : body(); });
}

template <class Body> Status queue(const char* name, Stream* stream, Body body) {
    if (!pushedContexts()) misuse("work was queued with no current context");
    std::lock_guard lock(oneCall);
    if (isRuined) return fault();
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

extern "C" {

Status cuGetErrorName(int code, const char** name) {
    return code > UNKNOWN ? INVALID_VALUE : (*name = "STAND_IN_ERROR", SUCCESS);
}
Status cuGetErrorString(int code, const char** text) {
    return code > UNKNOWN ? INVALID_VALUE : (*text = "a planted failure", SUCCESS);
}

Status cuInit(unsigned) {
    return query(__func__, [] { return SUCCESS; });
}
Status cuDriverGetVersion(int* version) {
    // The library also asks HIP for this on behalf of its compiler, and then passes over a copy that fails.
    if (HIP) return *version = 7'02'53211, SUCCESS;
    return query(__func__, [&] { return *version = standIn().version, SUCCESS; });
}
Status cuDeviceGetCount(int* count) {
    return query(__func__, [&] { return *count = 1, SUCCESS; });
}
Status cuDeviceGet(int* device, int ordinal) {
    return query(__func__, [&] { return (*device = ordinal) ? INVALID_VALUE : SUCCESS; });
}
Status cuDeviceGetName(char* name, int length, int) {
    return query(__func__, [&] { return std::strncpy(name, standIn().name.c_str(), length), SUCCESS; });
}
Status cuDeviceGetUuid_v2(char* uuid, int) {
    return query(__func__, [&] { return std::memset(uuid, 7, 16), SUCCESS; });
}

Status cuDeviceGetAttribute(int* value, int attribute, int) {
    const StandIn& state = standIn();
    std::map<int, int> values{{HIP ? 29 : 5, maxBlocks()},
                              {HIP ? 63 : 16, state.computes ? 2 : 132},  // multiprocessors
                              {HIP ? 74 : 97, maxSharedBytes()},
                              {HIP ? 87 : 10, state.architecture.starts_with("gfx9") ? 64 : 32},  // lanes
                              {HIP ? 16 : 18, state.sharesHostMemory}};
    if (!HIP) values[75] = std::stoi(state.architecture) / 10, values[76] = std::stoi(state.architecture) % 10;
    return query(__func__, [&] { return *value = values.at(attribute), SUCCESS; });
}

#if HIP

Status hipGetDevicePropertiesR0600(char* properties, int) {
    std::string name = standIn().architecture + ":sramecc+:xnack-";
    return query(__func__, [&] { return std::memset(properties, 0, 1472), name.copy(properties + 1160, 255), SUCCESS; });
}

// Each thread starts as if the program had chosen another card for it.
Status hipGetDevice(int* device) {
    return query(__func__, [&] { return *device = pushedContexts() ? 0 : 7, SUCCESS; });
}
Status hipSetDevice(int device) {
    if (device) return release(__func__, [] { return pushedContexts() = 0, false; });
    return query(__func__, [] { return pushedContexts() = 1, SUCCESS; });
}

int hipGetLastError() { return std::exchange(lastError, SUCCESS); }
const char* hipGetErrorString(int code) { return code ? "a planted failure" : "no error from the stand-in"; }

#else

Status cuDevicePrimaryCtxRetain(void** context, int) {
    return query(__func__, [&] { return *context = &allocations, SUCCESS; });
}
Status cuCtxPushCurrent_v2(void*) {
    return query(__func__, [] { return pushedContexts()++, SUCCESS; });
}
Status cuCtxPopCurrent_v2(void**) {
    return release(__func__, [] { return pushedContexts()--, false; });
}
Status cuCtxSetCurrent(void*) {
    return query(__func__, [] { return standIn().isThreadBound = true, SUCCESS; });
}

Status cuFuncSetAttribute(Kernel* function, int, unsigned sharedBytes) {
    return inContext(__func__, [&] {
        function->maxSharedBytes = sharedBytes;
        return sharedBytes <= maxSharedBytes() ? SUCCESS : INVALID_VALUE;
    });
}

#endif

Status cuCtxSynchronize() {
    return inContext(__func__, [] {
        standIn().deviceWaits++;
        return std::any_of(streams.begin(), streams.end(), [](Stream* stream) { return stream->failed; }) ? fault() : SUCCESS;
    });
}

Status cuMemGetInfo_v2(size_t* free, size_t* total) {
    return inContext(__func__, [&] { return *total = standIn().memory, *free = *total - standIn().bytesInUse, SUCCESS; });
}

Status cuMemAlloc_v2(char** address, size_t bytes) {
    return inContext(__func__, [&] {
        StandIn& state = standIn();
        if (state.sharesHostMemory && bytes > size_t(sysconf(_SC_PHYS_PAGES) * getpagesize()))
            misuse("an allocation would have hung the machine");
        if (bytes > state.memory - state.bytesInUse || !(*address = mapGuarded(bytes, state.computes)))
            return lastError = OUT_OF_MEMORY;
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

Status cuStreamCreate(Stream** stream, unsigned flags) {
    if (flags) misuse("a stream is not ordered with the default one, where the program's own kernels run");
    return inContext(__func__, [&] { return streams.insert(*stream = new Stream), standIn().liveStreams++, SUCCESS; });
}
Status cuStreamDestroy_v2(Stream* stream) {
    return release(__func__, [&] { return streams.erase(stream), delete stream, standIn().liveStreams--, isRuined; });
}

Status cuStreamSynchronize(Stream* stream) {
    return release(__func__, [&] {
        for (auto& [to, bytes] : stream->copiesToHost) std::memcpy(to, bytes.data(), bytes.size());
        standIn().pendingCopies -= stream->copiesToHost.size(), standIn().streamWaits++;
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

Status cuLaunchKernel(Kernel* function, unsigned blocks, unsigned y, unsigned z, unsigned threads, unsigned threadsY,
                      unsigned threadsZ, unsigned sharedBytes, Stream* stream, void** arguments, void**) {
    return queue(__func__, stream, [&] {
        if (!blocks || blocks > maxBlocks() || y * z * threadsY * threadsZ != 1 || threads > 1024 ||
            threads != function->constant("blockSize") || sharedBytes > function->maxSharedBytes)
            misuse("a launch exceeded the device's limits");
        if (HIP && uint64_t(blocks) * threads >> 32) misuse("a launch had more work-items than AMD allows");
        if (function->constant("argumentBytes") > MAX_ARGUMENT_BYTES) misuse("a kernel's argument is too large");
        standIn().launches[function->name]++;
        standIn().mostWorkItems = std::max(standIn().mostWorkItems, uint64_t(blocks) * threads);
        alignas(16) static char parameter[MAX_ARGUMENT_BYTES];
        std::memcpy(parameter, arguments[0], function->constant("argumentBytes"));
        if (!standIn().beforeLaunch(function->name, parameter)) return SUCCESS;
        auto body = reinterpret_cast<KernelBody>(dlsym(function->library, "runThread"));
        if (standIn().computes) runGrid(body, parameter, blocks, threads, sharedBytes);
        return SUCCESS;
    });
}
}
