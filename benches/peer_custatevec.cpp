// Runs gate lists through cuStateVec's own gate fusion (SVUpdater), in fp64. Needs the PyPI package custatevec-cu13.
//
//   peer_custatevec REPEATS FUSION_SIZE[,FUSION_SIZE...] FILE...    prints what circuits.cpp prints
//
// The best time counts, over those sizes and with controls passed as controls and as part of the matrix. A later file
// of the same name is the same circuit from another start, and keeps that setting. The final read is not timed.

#include <custatevecEx.h>

#include <map>

#include "fingerprint.hpp"
#include "gate_list.hpp"
#include "repeats.hpp"

#define CHECK(call) \
    if (auto status = (call); status != CUSTATEVEC_STATUS_SUCCESS) { \
        std::fprintf(stderr, "%s failed with status %d\n", #call, int(status)); \
        std::exit(1); \
    }

namespace {

using State = custatevecExStateVectorDescriptor_t;
using Updater = custatevecExSVUpdaterDescriptor_t;

struct Setting {
    int fusionSize;
    bool foldsControls;
};

ListedGate withControlsInMatrix(const ListedGate& gate) {
    size_t small = size_t(1) << gate.targets.size(), dim = small << gate.controls.size(), corner = dim - small;
    ListedGate wide{gate.name, {}, gate.targets, 0, std::vector<Complex>(dim * dim)};
    wide.targets.insert(wide.targets.end(), gate.controls.begin(), gate.controls.end());
    for (size_t i = 0; i < corner; i++) wide.matrix[i * dim + i] = 1;
    for (size_t i = 0; i < small * small; i++)
        wide.matrix[(corner + i / small) * dim + corner + i % small] = gate.matrix[i];
    return wide;
}

void run(Updater updater, State state, const std::vector<ListedGate>& gates) {
    CHECK(custatevecExSVUpdaterClear(updater));
    for (auto& gate : gates) {
        size_t dim = size_t(1) << gate.targets.size();
        bool diagonal = true;
        for (size_t i = 0; i < dim * dim; i++) diagonal &= i % (dim + 1) == 0 || gate.matrix[i] == 0.0;
        std::vector<Complex> elems;
        for (size_t i = 0; i < dim * dim; i += diagonal ? dim + 1 : 1) elems.push_back(gate.matrix[i]);
        std::vector<int> ones(gate.controls.size(), 1);
        CHECK(custatevecExSVUpdaterEnqueueMatrix(
            updater, elems.data(), CUDA_C_64F, diagonal ? CUSTATEVEC_EX_MATRIX_DIAGONAL : CUSTATEVEC_EX_MATRIX_DENSE,
            CUSTATEVEC_MATRIX_LAYOUT_ROW, 0, gate.targets.data(), gate.targets.size(), gate.controls.data(), ones.data(),
            ones.size()));
    }
    CHECK(custatevecExSVUpdaterApply(updater, state, nullptr, 0));
    CHECK(custatevecExStateVectorSynchronize(state));
}

double secondsWith(Setting setting, State state, GateList list, int repeats) {
    if (setting.foldsControls)
        for (auto& gate : list.timed) gate = withControlsInMatrix(gate);
    custatevecExDictionaryDescriptor_t config;
    Updater updater;
    custatevecExSVUpdaterConfigItem_t item{CUSTATEVEC_EX_SVUPDATER_CONFIG_DENSE_FUSION_SIZE, {setting.fusionSize}};
    CHECK(custatevecExConfigureSVUpdater(&config, CUDA_C_64F, &item, 1));
    CHECK(custatevecExSVUpdaterCreate(&updater, config, nullptr));
    auto prepare = [&] {
        if (list.start.empty()) return;
        CHECK(custatevecExStateVectorSetZeroState(state));
        run(updater, state, list.start);
    };
    double seconds = bestSeconds(repeats, true, prepare, [&] {
        if (list.start.empty()) CHECK(custatevecExStateVectorSetZeroState(state));
        run(updater, state, list.timed);
    });
    CHECK(custatevecExSVUpdaterDestroy(updater));
    CHECK(custatevecExDictionaryDestroy(config));
    return seconds;
}

Setting fastestSetting(State state, const GateList& list, const std::vector<std::string>& sizes) {
    bool hasControls = std::any_of(list.timed.begin(), list.timed.end(), [](auto& gate) { return gate.controls.size(); });
    std::map<double, Setting> trials;
    for (auto& size : sizes)
        for (int folds = 0; folds <= hasControls; folds++) {
            Setting setting{std::stoi(size), bool(folds)};
            double seconds = secondsWith(setting, state, list, 1);
            // A kernel is loaded at its first use, which a short run would show.
            trials[seconds < 0.1 ? secondsWith(setting, state, list, 1) : seconds] = setting;
        }
    return trials.begin()->second;
}

void measure(const char* path, int repeats, const std::vector<std::string>& sizes) {
    static std::map<std::string, Setting> settings;
    GateList list = readGateList(path);
    int n = list.numQubits;
    custatevecExDictionaryDescriptor_t config;
    State state;
    CHECK(custatevecExConfigureStateVectorSingleDevice(&config, CUDA_C_64F, n, n, 0, 0));
    CHECK(custatevecExStateVectorCreateSingleProcess(&state, config, nullptr, 0, nullptr));
    // The first run of all starts the library.
    if (settings.empty()) secondsWith({std::stoi(sizes[0]), false}, state, list, 1);
    if (!settings.count(baseName(path))) settings[baseName(path)] = fastestSetting(state, list, sizes);
    double seconds = secondsWith(settings[baseName(path)], state, list, repeats);

    std::vector<int> probes = list.probes();
    std::vector<double> probabilities(1 << probes.size());
    CHECK(custatevecExAbs2SumArray(state, probabilities.data(), probes.data(), probes.size(), nullptr, nullptr, 0));
    CHECK(custatevecExStateVectorSynchronize(state));
    double amps = fingerprint(n, uint64_t(1) << n, [&](uint64_t index, uint64_t) {
        Complex amp;
        CHECK(custatevecExStateVectorGetState(state, &amp, CUDA_C_64F, index, index + 1, 1));
        CHECK(custatevecExStateVectorSynchronize(state));
        return amp;
    });
    report(path, n, seconds, amps, probabilities, "gpu");
    CHECK(custatevecExStateVectorDestroy(state));
    CHECK(custatevecExDictionaryDestroy(config));
}

}  // namespace

int main(int argc, char** argv) {
    if (argc < 4) {
        std::fprintf(stderr, "usage: peer_custatevec REPEATS FUSION_SIZE[,FUSION_SIZE...] FILE...\n");
        return 2;
    }
    for (int i = 3; i < argc; i++) measure(argv[i], std::stoi(argv[1]), listed(argv[2]));
}
