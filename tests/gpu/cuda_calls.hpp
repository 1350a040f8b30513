// Calls to NVIDIA's driver, as a program with kernels of its own makes them.
#pragma once

#include "../isolated/cases.hpp"

#include <dlfcn.h>

namespace cases {

template <class... Arguments> void cuda(const char* name, Arguments... arguments) {
    auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), name));
    require(function && function(arguments...) == 0, std::string(name) + " failed");
}

inline void enterPrimaryContext() {
    void* context;
    cuda("cuInit", 0), cuda("cuDevicePrimaryCtxRetain", &context, 0), cuda("cuCtxSetCurrent", context);
}

// As chooseDevice, but the program is also skipped on another vendor's GPU.
inline void chooseNvidia(char** argv) {
    if (!runInChild([] { cuda("cuInit", 0); }).fault().empty()) {
        std::puts("skipped: there is no NVIDIA GPU");
        std::exit(77);
    }
    chooseDevice(argv);
}

}  // namespace cases
