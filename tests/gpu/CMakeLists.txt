# The GPU code with no GPU: a stand-in driver, and a stand-in compiler whose kernels run on the CPU.

set(stand_in_folder ${CMAKE_CURRENT_BINARY_DIR}/stand_in)

# stand_in_library(NAME FOLDER VERSION SOURCE...) makes FOLDER/libNAME.so.VERSION. Those in hip/ stand in for AMD's.
function(stand_in_library name folder version)
  list(TRANSFORM ARGN PREPEND stand_in/)
  add_library(stand_in_${name} SHARED ${ARGN})
  set_target_properties(stand_in_${name} PROPERTIES
    OUTPUT_NAME ${name} SOVERSION ${version} LIBRARY_OUTPUT_DIRECTORY ${stand_in_folder}/${folder})
  target_compile_features(stand_in_${name} PRIVATE cxx_std_20)
  target_compile_options(stand_in_${name} PRIVATE -O1)
  target_compile_definitions(stand_in_${name} PRIVATE HIP=$<STREQUAL:${folder},hip>)
  quest_strict_warnings(stand_in_${name})
endfunction()

stand_in_library(card card 1 stand_in.cpp threads.cpp)
stand_in_library(cuda . 1 driver.cpp)
stand_in_library(cusparse . 12 cusparse.cpp)
stand_in_library(nvrtc . 12 compiler.cpp)
stand_in_library(amdhip64 hip 7 driver.cpp)
stand_in_library(hiprtc hip 7 compiler.cpp)
target_link_libraries(stand_in_cuda PUBLIC stand_in_card PRIVATE ${CMAKE_DL_LIBS})
target_link_libraries(stand_in_amdhip64 PUBLIC stand_in_card PRIVATE ${CMAKE_DL_LIBS})
target_link_libraries(stand_in_cusparse PRIVATE stand_in_cuda)
add_custom_command(TARGET stand_in_hiprtc POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink libhiprtc.so.7 ${stand_in_folder}/hip/libamd_comgr.so.3)

add_library(stand_in_stub MODULE stand_in/stub.cpp)
set_target_properties(stand_in_stub PROPERTIES OUTPUT_NAME cuda LIBRARY_OUTPUT_DIRECTORY ${stand_in_folder}/stub)

string(JOIN " " compile_kernel
  '${CMAKE_CXX_COMPILER}' -std=c++20 -O1 -w -shared -fPIC -fno-strict-aliasing -fvisibility-inlines-hidden -DEMULATED_KERNEL
  -include '${CMAKE_CURRENT_SOURCE_DIR}/stand_in/cuda.hpp')
foreach(compiler stand_in_nvrtc stand_in_hiprtc)
  target_compile_definitions(${compiler} PRIVATE
    "COMPILE_COMMAND=\"${compile_kernel}\"" "DRIVER=\"'$<TARGET_FILE:stand_in_card>'\"")
endforeach()
add_custom_target(stand_ins DEPENDS stand_in_cusparse stand_in_nvrtc stand_in_amdhip64 stand_in_hiprtc stand_in_stub)

# A test run with one of these environments finds the stand-ins in place of a vendor's libraries.
set(on_cuda LD_LIBRARY_PATH=${stand_in_folder}/stub:${stand_in_folder} QUEST_NVRTC=${stand_in_folder}/libnvrtc.so
  ROCR_VISIBLE_DEVICES=-1 QUEST_KERNEL_CACHE=${stand_in_folder}/kernels)
set(on_hip LD_LIBRARY_PATH=${stand_in_folder}/hip QUEST_HIPRTC=${stand_in_folder}/hip/libhiprtc.so
  CUDA_VISIBLE_DEVICES=-1 QUEST_KERNEL_CACHE=${stand_in_folder}/kernels)
set(on_mi355x ${on_hip} STAND_IN_ARCHITECTURE=gfx950)
set(on_mi355x ${on_mi355x} PARENT_SCOPE)

quest_test(suite_emulated ENVIRONMENT ${on_cuda} COMMAND suite gpu light seed=6)
# Turing has half the tile, and no fp64 tensor cores.
quest_test(suite_emulated_sm_75 ENVIRONMENT ${on_cuda} STAND_IN_ARCHITECTURE=75 COMMAND suite gpu light seed=7 only=programs)

add_library(tour OBJECT tour.cpp)
target_link_libraries(tour PRIVATE QuEST::QuEST)
target_compile_features(tour PRIVATE cxx_std_17)
quest_strict_warnings(tour)

foreach(name faults limits installations broken_kernels)
  quest_test_program(stand_in_${name} ${name}.cpp)
  target_link_libraries(stand_in_${name} PRIVATE tour stand_in_card ${CMAKE_DL_LIBS})
  target_compile_definitions(stand_in_${name} PRIVATE KERNEL_LIST="${CMAKE_CURRENT_SOURCE_DIR}/kernels.txt")
  add_dependencies(stand_in_${name} stand_ins)
endforeach()
quest_test(stand_in_limits ENVIRONMENT ${on_cuda} COMMAND stand_in_limits)
# These are slow, and the calls to the driver are the same in either precision.
if(QUEST_FLOAT_PRECISION EQUAL 2)
  quest_test(stand_in_installations ENVIRONMENT ${on_cuda} COMMAND stand_in_installations)
  quest_test(stand_in_faults ENVIRONMENT ${on_cuda} COMMAND stand_in_faults)
  quest_test(hip_faults ENVIRONMENT ${on_mi355x} COMMAND stand_in_faults)
  quest_test(hip_limits ENVIRONMENT ${on_mi355x} COMMAND stand_in_limits)
  quest_test(hip_broken_kernels ENVIRONMENT ${on_mi355x} COMMAND stand_in_broken_kernels)
  quest_test(hip_suite ENVIRONMENT ${on_mi355x} COMMAND suite gpu light seed=8)
  # An MI300X has 64 KiB of shared memory, and so tiles of its own.
  quest_test(hip_suite_gfx942 ENVIRONMENT ${on_hip} STAND_IN_ARCHITECTURE=gfx942 COMMAND suite gpu light seed=9 only=programs)
  set_tests_properties(stand_in_faults hip_faults PROPERTIES COST 100)
endif()

quest_test_program(closed_forms closed_forms.cpp)
target_link_libraries(closed_forms PRIVATE tour)
quest_test(closed_forms LABELS gpu COMMAND closed_forms)

quest_test_program(driver_state driver_state.cpp)
target_link_libraries(driver_state PRIVATE ${CMAKE_DL_LIBS})
quest_test(driver_state LABELS gpu COMMAND driver_state gpu)

quest_test_program(own_kernel own_kernel.cpp)
target_link_libraries(own_kernel PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(own_kernel PRIVATE -UQUEST_PLAIN_AMPS)
quest_test(own_kernel LABELS gpu COMMAND own_kernel gpu)
quest_test(own_kernel_emulated ENVIRONMENT ${on_cuda} COMMAND own_kernel gpu emulated)
