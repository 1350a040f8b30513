# OpenQASM programs, shots and noise trajectories.
