# OpenQASM programs, shots and noise trajectories. As part of the suite, they run on every device.
target_sources(suite PRIVATE qasm_gates.cpp shots.cpp trajectories.cpp)
