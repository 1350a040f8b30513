/* Code that names cpuAmps, and is loaded while gates are queued. */
#include "quest.h"

qcomp* findAmplitudes(Qureg qureg) { return qureg.cpuAmps; }
