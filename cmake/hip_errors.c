/*
 * HIP's two error queries, for programs that call them to see whether a gate failed. They report the library's own
 * error state. This is an archive, so it joins only a program that uses it and has no HIP runtime before it.
 */
#include "quest.h"

enum { HIP_SUCCESS = 0, HIP_ERROR_UNKNOWN = 999 };

int hipGetLastError(void) {
    /* A queued gate has not had its chance to fail yet. */
    if (isQuESTEnvInit()) syncQuESTEnv();
    /* Reading resets it, as in HIP. */
    return _takeQuESTErrorFlag() ? HIP_ERROR_UNKNOWN : HIP_SUCCESS;
}

const char* hipGetErrorString(int error) {
    if (error == HIP_SUCCESS) return "no error";
    return getQuESTLastError() ? getQuESTLastError() : "unknown error";
}
