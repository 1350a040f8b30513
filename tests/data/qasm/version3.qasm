/* Every statement of OpenQASM 3 that is supported. Each shot gives 1 1 0 1 1. */
OPENQASM 3.0;
include "stdgates.inc";
input float[64] θ;
const int n = 0b11;
gate half(a) p, q { ctrl @ pow(1/2) @ x p, q; gphase(a ** 2); }
qubit[n] q;
qubit spare;
bit[n] c = "000";
output bit done;
bit last;
let ends = q[0] ++ q[2:2];
uint[4] count = 0x1;
x ends;
for int i in [0:1] { half(θ * i) q[0], q[1]; }
for uint i in {2, 5} { if (i > n) break; negctrl @ inv @ rx(π) spare, q[i]; }
delay[10ns] q;
box { c = measure q; }
while (!done) { h spare; done = measure spare; count += 1; if (done) { continue; } else reset spare; }
switch (int(c)) {
    case 1, 3 { last = (rotl(c, 1) ^ ~c) == 2 && popcount(c[0:1]) == 2 && count[-1] <= 1; }
    default { end; }
}
measure q[0];
