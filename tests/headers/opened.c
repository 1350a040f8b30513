/* The library learns that cpuAmps is named by a program that opens it with dlopen, or by a plug-in that comes later.
 *
 *   opened LIBRARY PLUGIN */
#define _POSIX_C_SOURCE 200809L
#define QUEST_DLOPEN
#include "quest.h"

#include "peek.h"

#include <dlfcn.h>
#include <stdlib.h>

#define CALL(name) (__extension__(__typeof__(name)*) dlsym(library, #name))

int main(int argc, char** argv) {
    void* library = argc == 3 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!library || setenv("QUEST_FUSION", "on", true)) return 2;
    CALL(initCustomQuESTEnv)(0, 0, 0);
    Qureg qureg = CALL(createQureg)(14);
    CALL(syncQuESTEnv)();
    CALL(applyPauliX)(qureg, 0);
#ifdef NAMES_FIELD
    return qureg.cpuAmps[1] == 1 ? 0 : 1;
#else
    bool wasQueued = peek(qureg)[1] != 1;
    return wasQueued && dlopen(argv[2], RTLD_NOW) && peek(qureg)[1] == 1 ? 0 : 1;
#endif
}
