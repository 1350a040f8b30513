// Teleports a rotated qubit, and rotates it back. So `check`, the leftmost bit, is always 0.
OPENQASM 3.0;
include "stdgates.inc";
input float theta;
qubit[3] q;
bit[2] message;
bit check;

ry(theta) q[0];
h q[1];
cx q[1], q[2];

cx q[0], q[1];
h q[0];
message = measure q[0:1];
if (message[1]) x q[2];
if (message[0]) z q[2];

inv @ ry(theta) q[2];
check = measure q[2];
