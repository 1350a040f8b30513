// Random numbers that are the same everywhere, and the checksum of a state that they give.
#pragma once

#include <cmath>
#include <complex>
#include <cstdint>
#include <numeric>
#include <vector>

// SplitMix64
struct Random {
    uint64_t state;

    uint64_t next() {
        uint64_t z = (state += 0x9e3779b97f4a7c15);
        z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
        z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
        return z ^ (z >> 31);
    }
    double uniform() { return double(next() >> 11) / 4503599627370496.0 - 1; }

    std::vector<int> permutation(int n) {
        std::vector<int> order(n);
        std::iota(order.begin(), order.end(), 0);
        for (int i = n - 1; i > 0; i--) std::swap(order[i], order[next() % (i + 1)]);
        return order;
    }
};

// A weighted sum of 64 of a state's `numAmps` amplitudes. A state vector's `read(row, column)` ignores the column.
template <class Read>
double fingerprint(int numQubits, uint64_t numAmps, Read read) {
    Random random{7};
    uint64_t dim = uint64_t(1) << numQubits;
    double sum = 0;
    for (int i = 0; i < 64; i++) {
        uint64_t row = random.next() % dim, column = random.next() % dim;
        auto amp = read(row, column);
        sum += amp.real() * random.uniform();
        sum += amp.imag() * random.uniform();
    }
    return sum * std::sqrt(double(numAmps));
}
