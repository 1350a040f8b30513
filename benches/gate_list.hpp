// Reads the gate lists that gate_list.py describes, and reports a run of one.
#pragma once

#include <complex>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

using Complex = std::complex<double>;

struct ListedGate {
    std::string name;
    std::vector<int> controls, targets;
    double angle = 0;
    std::vector<Complex> matrix;
};

struct GateList {
    int numQubits = 0;
    std::vector<ListedGate> start, timed;

    // The qubits whose outcomes are read at the end.
    std::vector<int> probes() const { return {0, numQubits / 3, numQubits / 2, numQubits - 1}; }
};

inline GateList readGateList(const char* path) {
    GateList list;
    std::ifstream in(path);
    bool isRead = bool(in >> list.numQubits);
    for (ListedGate gate; isRead && in >> gate.name;) {
        if (gate.name == "timed") {
            list.start.swap(list.timed);
            continue;
        }
        for (auto* qubits : {&gate.controls, &gate.targets}) {
            size_t count = 0;
            in >> count;
            qubits->resize(count);
            for (int& qubit : *qubits) in >> qubit;
        }
        in >> gate.angle;
        gate.matrix.resize(size_t(1) << 2 * gate.targets.size());
        for (auto& x : gate.matrix) {
            double re = 0, im = 0;
            in >> re >> im;
            x = {re, im};
        }
        isRead = bool(in);
        list.timed.push_back(gate);
    }
    if (!isRead) {
        std::fprintf(stderr, "%s is not a gate list\n", path);
        std::exit(2);
    }
    return list;
}

inline std::string baseName(const std::string& path) { return path.substr(path.rfind('/') + 1); }

// The mean outcome is a second checksum, as a sparse state's fingerprint is zero.
template <class Real>
void report(const char* path, int n, double seconds, double amps, const std::vector<Real>& probs, const char* device) {
    double mean = 0;
    for (size_t outcome = 0; outcome < probs.size(); outcome++) mean += outcome * probs[outcome];
    std::printf("%-30s %2d %.9f %.10f %.10f %s\n", baseName(path).c_str(), n, seconds, amps, mean, device);
    std::fflush(stdout);
}
