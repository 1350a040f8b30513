// Whose word counts on whether MPI can read GPU memory: mpi_gpu_aware LIBRARY CUDA_ANSWER ROCM_ANSWER EXPECTED.
// The program stands in for the MPI library's own answers.
#include "job.hpp"

#include <mpi.h>

#include <cstring>

static char** arguments;

// The real Open MPI sets this too, as it starts.
bool opal_cuda_support;

// The answer 2 means that support was built in, and is switched off.
extern "C" int MPIX_Query_cuda_support() {
    opal_cuda_support = std::atoi(arguments[2]) != 2;
    return std::atoi(arguments[2]) != 0;
}

extern "C" int MPIX_Query_rocm_support() { return std::atoi(arguments[3]); }

int MPI_Get_library_version(char* text, int* length) {
    *length = int(std::strlen(std::strcpy(text, arguments[1])));
    return MPI_SUCCESS;
}

int main(int argc, char** argv) {
    CHECK(argc == 5);
    arguments = argv;
    initCustomQuESTEnv(1, 1, 0);
    CHECK(getQuESTEnv().isMpiGpuAware == bool(std::atoi(argv[4])));
    finalizeQuESTEnv();
}
