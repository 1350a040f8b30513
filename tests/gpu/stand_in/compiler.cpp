// A stand-in for NVRTC or, with HIP=1, for hipRTC. Its machine code is a length, then a shared library of the kernel's
// portable form.
#include "hip_names.hpp"

#include <unistd.h>

#include <clocale>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

namespace {

constexpr int SUCCESS = 0, FAILURE = 6;

const char* const PORTABLE_FORM = R"(
#undef PORTABLE
#undef ASYNC_COPIES
#undef WARP_REDUCTIONS
#define PORTABLE 1
#define ASYNC_COPIES 0
#define WARP_REDUCTIONS 0
)";

const char* const EXPORTS = R"(
#if BY_VALUE
extern "C" void runThread(const void* argument) { ENTRY(*static_cast<const EntryParameter*>(argument)); }
#else
extern "C" void runThread(const void* argument) { ENTRY(**static_cast<const EntryParameter* const*>(argument)); }
#endif
extern "C" const unsigned argumentBytes = BY_VALUE ? PARAMETER_BYTES : sizeof(void*), blockSize = THREADS;
)";

struct Program {
    std::filesystem::path folder;
    std::string code, log;
};

std::string contents(const std::filesystem::path& file) {
    std::ifstream stream(file, std::ios::binary);
    return {std::istreambuf_iterator<char>(stream), {}};
}

int copyOut(const std::string& bytes, char* to) { return bytes.copy(to, bytes.size()), SUCCESS; }

}  // namespace

extern "C" {

#if HIP
// This library also stands in for the one that knows the targets.
const char* const TARGETS[] = {"amdgcn-amd-amdhsa--gfx942", "amdgcn-amd-amdhsa--gfx950", "amdgcn-amd-amdhsa--gfx1100"};
int amd_comgr_get_isa_count(size_t* count) { return *count = std::size(TARGETS), SUCCESS; }
int amd_comgr_get_isa_name(size_t number, const char** name) { return *name = TARGETS[number], SUCCESS; }
#else
const int ARCHITECTURES[] = {70, 75, 80, 90, 120};
int nvrtcVersion(int* major, int* minor) { return *major = 12, *minor = 8, SUCCESS; }
int nvrtcGetNumSupportedArchs(int* count) { return *count = std::size(ARCHITECTURES), SUCCESS; }
int nvrtcGetSupportedArchs(int* list) { return std::memcpy(list, ARCHITECTURES, sizeof ARCHITECTURES), SUCCESS; }
#endif

int nvrtcCreateProgram(Program** program, const char* text, const char*, int count, char** headers, char** names) {
    std::string folder = std::filesystem::temp_directory_path() / "kernel-XXXXXX", source = text;
    if (!mkdtemp(folder.data())) return FAILURE;
    *program = new Program{folder, "", ""};
    source.insert(source.find("#include"), PORTABLE_FORM);
    std::ofstream((*program)->folder / "main.cpp") << source << EXPORTS;
    for (int i = 0; i < count; i++) std::ofstream((*program)->folder / names[i]) << headers[i];
    return SUCCESS;
}

int nvrtcCompileProgram(Program* program, int, char**) {
    std::setlocale(LC_ALL, "C");  // as NVRTC did before 12.6.2
    std::string command = "cd '" + program->folder.string() + "' && " COMPILE_COMMAND " main.cpp " DRIVER " -o main.so 2>log";
    int status = std::getenv("STAND_IN_CANNOT_COMPILE") ? -1 : std::system(command.c_str());
    std::string library = contents(program->folder / "main.so");
    uint64_t length = library.size();
    program->code = std::string(reinterpret_cast<char*>(&length), sizeof length) + library;
    program->log = contents(program->folder / "log");
    return status ? FAILURE : SUCCESS;
}

int nvrtcGetCUBINSize(Program* program, size_t* size) { return *size = program->code.size(), SUCCESS; }
int nvrtcGetCUBIN(Program* program, char* code) { return copyOut(program->code, code); }
int nvrtcGetProgramLogSize(Program* program, size_t* size) { return *size = program->log.size(), SUCCESS; }
int nvrtcGetProgramLog(Program* program, char* log) { return copyOut(program->log, log); }

int nvrtcDestroyProgram(Program** program) {
    std::filesystem::remove_all((*program)->folder);
    delete *program;
    return SUCCESS;
}
}
