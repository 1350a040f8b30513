find_package(Threads REQUIRED)

function(quest_test_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE QuEST::QuEST Threads::Threads m)
  target_compile_features(${name} PRIVATE cxx_std_17)
  # These sync before they look at the amplitudes, and mean to queue.
  target_compile_definitions(${name} PRIVATE QUEST_PLAIN_AMPS)
  target_link_options(${name} PRIVATE LINKER:-z,lazy)  # for check-exports
  quest_strict_warnings(${name})
endfunction()

# quest_test(NAME [LABELS ...] [ENVIRONMENT NAME=VALUE...] COMMAND ...). Exit status 77 means skipped.
function(quest_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LABELS;ENVIRONMENT;COMMAND")
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  set_tests_properties(${name} PROPERTIES
    LABELS "${arg_LABELS}" ENVIRONMENT "${arg_ENVIRONMENT}" SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

file(GLOB suite_sources CONFIGURE_DEPENDS suite/*.cpp suite/*.c)
quest_test_program(suite ${suite_sources})
# The reference does nearly all of the suite's arithmetic.
set_source_files_properties(suite/reference.cpp PROPERTIES COMPILE_OPTIONS "-O2;-ffast-math;-fno-finite-math-only")

# A different seed for each run covers more programs in the same time.
quest_test(suite_fusion_auto ENVIRONMENT QUEST_FUSION=auto COMMAND suite seed=1)
quest_test(suite_fusion_on ENVIRONMENT QUEST_FUSION=on COMMAND suite seed=2)
quest_test(suite_fusion_off ENVIRONMENT QUEST_FUSION=off COMMAND suite seed=3 light)
quest_test(suite_scalar ENVIRONMENT QUEST_FUSION=on QUEST_SIMD=scalar COMMAND suite seed=4 light)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  quest_test(suite_avx2 ENVIRONMENT QUEST_FUSION=on QUEST_SIMD=avx2 COMMAND suite seed=5 light)
endif()
quest_test(suite_gpu LABELS gpu COMMAND suite gpu)
quest_test(suite_gpu_unfused LABELS gpu ENVIRONMENT QUEST_FUSION=off COMMAND suite gpu seed=2 light)
quest_test(suite_gpu_portable LABELS gpu ENVIRONMENT QUEST_GPU_PORTABLE=1 COMMAND suite gpu seed=3 only=programs)

quest_test_program(process isolated/process.cpp isolated/threads.cpp)
quest_test(process_fusion_auto COMMAND process)
quest_test(process_fusion_on ENVIRONMENT QUEST_FUSION=on COMMAND process)
quest_test(process_gpu LABELS gpu COMMAND process gpu)

quest_test_program(bad_calls isolated/bad_calls.cpp isolated/listed_calls.cpp isolated/spoiled_calls.cpp)
quest_test(bad_calls_fusion_auto COMMAND bad_calls)
if(QUEST_ENABLE_MPI)
  set_tests_properties(bad_calls_fusion_auto PROPERTIES LABELS mpi)
endif()
foreach(exit return throw longjmp)
  quest_test(bad_calls_${exit} ENVIRONMENT QUEST_FUSION=on COMMAND bad_calls ${exit})
endforeach()
foreach(exit return throw)
  quest_test(bad_calls_${exit}_gpu LABELS gpu COMMAND bad_calls gpu ${exit})
endforeach()

quest_test_program(real_programs isolated/real_programs.cpp)
quest_test(real_programs_fusion_auto ENVIRONMENT QUEST_FUSION=auto COMMAND real_programs)
quest_test(real_programs_fusion_on ENVIRONMENT QUEST_FUSION=on COMMAND real_programs)
quest_test(real_programs_gpu LABELS gpu COMMAND real_programs gpu)

quest_test_program(differential isolated/differential.cpp)
quest_test(differential_gpu LABELS gpu COMMAND differential gpu)

if(BUILD_SHARED_LIBS)
  quest_test(checkpoints_with_numpy COMMAND
    ${CMAKE_CURRENT_SOURCE_DIR}/isolated/numpy_checkpoints.py $<TARGET_FILE:QuEST::QuEST>)
endif()

# The closed forms in known_bugs, such as convergence rates, need double precision. The rest need only one build.
if(QUEST_FLOAT_PRECISION EQUAL 2)
  quest_test(differential COMMAND differential)

  quest_test_program(known_bugs isolated/known_bugs.cpp)
  quest_test(known_bugs_fusion_auto COMMAND known_bugs)
  quest_test(known_bugs_fusion_on ENVIRONMENT QUEST_FUSION=on COMMAND known_bugs)
  quest_test(known_bugs_gpu LABELS gpu COMMAND known_bugs gpu)

  if(BUILD_SHARED_LIBS)
    quest_test(every_export_is_called COMMAND
      ${CMAKE_CURRENT_SOURCE_DIR}/check-exports $<TARGET_FILE:QuEST::QuEST> ${CMAKE_CURRENT_BINARY_DIR})
  endif()

  quest_test(suite_valgrind ENVIRONMENT QUEST_FUSION=on OMP_NUM_THREADS=1 COMMAND
    valgrind --quiet --error-exitcode=1 --leak-check=full --show-leak-kinds=definite --errors-for-leak-kinds=definite
    $<TARGET_FILE:suite> light only=programs)
endif()

add_subdirectory(gpu)
add_subdirectory(headers)
add_subdirectory(mpi)
add_subdirectory(programs)
add_subdirectory(system)
