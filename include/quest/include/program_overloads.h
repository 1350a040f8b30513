/* The C++ overloads of the functions for programs. */
#ifndef BEQUEST_PROGRAM_OVERLOADS_H
#define BEQUEST_PROGRAM_OVERLOADS_H

#include "quest/include/operator_overloads.h"

namespace bequest {

/* Makes room for the bits of so many shots. It makes none for a program or a count that the library will refuse. */
inline bool fitBits(
    const char* function, Ints& bits, QasmProgram program, const std::vector<qreal>& params, qindex numShots) {
    size_t numBits = within(program.numBits, 1 << 24) * within(numShots, 0xffffffff);
    return expect(function, "There must be one parameter for each input", length(params), program.numParams) &&
           allocate(function, [&] { bits.resize(numBits, -1); });
}

} // namespace bequest

inline QasmProgram createQasmProgram(const std::string& text) {
    return bequest::isText(__func__, text) ? createQasmProgram(text.c_str()) : QasmProgram();
}

inline QasmProgram createQasmProgramFromFile(const std::string& path) {
    return bequest::isText(__func__, path) ? createQasmProgramFromFile(path.c_str()) : QasmProgram();
}

inline std::vector<int> applyQasmProgram(Qureg qureg, QasmProgram program, const std::vector<qreal>& params = {}) {
    std::vector<int> bits;
    if (bequest::fitBits(__func__, bits, program, params, 1)) applyQasmProgram(qureg, program, params.data(), bits.data());
    return bits;
}

inline std::vector<int> sampleQasmProgram(
    Qureg qureg, QasmProgram program, const std::vector<qreal>& params, qindex numShots) {
    std::vector<int> bits;
    if (bequest::fitBits(__func__, bits, program, params, numShots))
        sampleQasmProgram(bits.data(), qureg, program, params.data(), numShots);
    return bits;
}

#endif
