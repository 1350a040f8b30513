// What a CUDA toolkit ships as libcuda.so, for linking alone. It must not hide the driver.
extern "C" int cuInit(unsigned) { return 34; }
