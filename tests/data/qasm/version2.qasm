// Every statement of OpenQASM 2. Each shot gives 1 0 1 1.
OPENQASM 2.0;
include "qelib1.inc";
opaque mystery(a) p, q;
gate turn(a, b) p { U(a^2 / b, 0, -sin(0)) p; barrier p; }
gate pair p, q { turn(pi, pi) p; CX p, q; }
qreg q[2];
qreg input[2];
creg c[2];
creg d[2];
pair q[0], q[1];
cx q, input;
reset q[1];
barrier q, input[0];
measure q -> c;
if (c == 1) rz(1.5e-05 + ln(exp(.5))) input;
if (c == 3) x input[0];
measure input[0] -> d[0];
measure input[1] -> d[1];
