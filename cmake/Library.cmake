# Runs cargo, and offers its output as the target QuEST::QuEST.

find_program(QUEST_CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin")
if(NOT QUEST_CARGO)
  message(FATAL_ERROR "Building bequest needs Rust, and cargo was not found. Install it from https://rustup.rs, or use a binary package.")
endif()

file(STRINGS "${PROJECT_SOURCE_DIR}/Cargo.toml" BEQUEST_VERSION REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" BEQUEST_VERSION "${BEQUEST_VERSION}")

# The headers

set(QUEST_COMPILE_OMP ${QUEST_ENABLE_OMP})
set(QUEST_COMPILE_MPI ${QUEST_ENABLE_MPI})
set(QUEST_COMPILE_SUBCOMM ${QUEST_ENABLE_SUBCOMM})
set(QUEST_COMPILE_CUDA ${QUEST_ENABLE_CUDA})
set(QUEST_COMPILE_HIP ${QUEST_ENABLE_HIP})
set(QUEST_INCLUDE_DEPRECATED_FUNCTIONS ${QUEST_ENABLE_DEPRECATED_API})
set(quest_made_headers "${PROJECT_BINARY_DIR}/include")
configure_file(cmake/config.h.in "${quest_made_headers}/quest/include/config.h")

# Programs include the parts of QuEST's header by name too.
foreach(part calculations channels debug decoherence environment experimental initialisations matrices modes
             multiplication operations paulis precision qureg trotterisation version wrappers)
  file(CONFIGURE OUTPUT "${quest_made_headers}/quest/include/${part}.h" CONTENT "#include \"quest/include/quest.h\"\n")
endforeach()

# Version 3's headers are made here, since some file systems could not check out QuEST.h beside quest.h.
set(rest_of_QuEST_complex "#ifndef __cplusplus\n#include <tgmath.h>\n#endif\n")
foreach(name QuEST QuEST_complex QuEST_precision)
  file(CONFIGURE OUTPUT "${quest_made_headers}/${name}.h"
       CONTENT "#define BEQUEST_ONLY_VERSION_3\n#include \"quest/include/deprecated.h\"\n${rest_of_${name}}")
endforeach()

# The library

set(quest_flags "")
set(quest_environment "")
set(quest_public_libs "")
set(quest_static_libs pthread dl)

if(QUEST_FLOAT_PRECISION EQUAL 1)
  list(APPEND quest_flags --features=f32)
endif()
if(QUEST_ENABLE_CUDA)
  list(APPEND quest_flags --features=cuda)
endif()
if(QUEST_ENABLE_HIP)
  list(APPEND quest_flags --features=hip)
endif()
if(NOT QUEST_ENABLE_OMP)
  list(APPEND quest_flags --features=serial)
endif()
if(QUEST_ENABLE_MPI)
  find_package(MPI REQUIRED COMPONENTS C CXX)
  list(APPEND quest_flags --features=mpi)
  include(cmake/ChosenMpi.cmake)
  list(APPEND quest_static_libs ${MPI_C_LIBRARIES})
endif()
if(QUEST_ENABLE_SUBCOMM)
  list(APPEND quest_public_libs MPI::MPI_CXX)
endif()

set(quest_cargo_command build)
set(quest_machine "${QUEST_CARGO_TARGET}")
if(QUEST_OLDEST_GLIBC)
  # Zig's linker knows the symbols of every release of glibc.
  set(quest_cargo_command zigbuild)
  if(NOT quest_machine)
    set(quest_machine "${CMAKE_SYSTEM_PROCESSOR}-unknown-linux-gnu")
  endif()
  list(APPEND quest_flags "--target=${quest_machine}.${QUEST_OLDEST_GLIBC}")
elseif(QUEST_CARGO_TARGET)
  list(APPEND quest_flags "--target=${QUEST_CARGO_TARGET}" "--config=target.${QUEST_CARGO_TARGET}.linker='${CMAKE_C_COMPILER}'")
  list(APPEND quest_environment "TARGET_CC=${CMAKE_C_COMPILER}")
endif()

# Cargo rebuilds when a variable changes, so only what differs from a plain `cargo build` is set.
set(quest_soname "lib${QUEST_OUTPUT_LIB_NAME}.so.${PROJECT_VERSION_MAJOR}")
if(NOT QUEST_OUTPUT_LIB_NAME STREQUAL "QuEST")
  list(APPEND quest_environment "BEQUEST_SONAME=${quest_soname}")
endif()
if(NOT QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK EQUAL 128)
  list(APPEND quest_environment "BEQUEST_GPU_THREADS_PER_BLOCK=${QUEST_DEFAULT_NUM_GPU_THREADS_PER_BLOCK}")
endif()
if(NOT quest_fusion STREQUAL "auto")
  list(APPEND quest_environment "BEQUEST_FUSION=${quest_fusion}")
endif()

if(BUILD_SHARED_LIBS)
  set(quest_kind SHARED)
  set(quest_cargo_file libbequest.so)
  set(quest_file "${quest_soname}")
  set(quest_link "${PROJECT_BINARY_DIR}/lib${QUEST_OUTPUT_LIB_NAME}.so")
  file(CREATE_LINK "${quest_soname}" "${quest_link}" SYMBOLIC)
  set(quest_libs m)
else()
  set(quest_kind STATIC)
  set(quest_cargo_file libbequest.a)
  set(quest_file "lib${QUEST_OUTPUT_LIB_NAME}.a")
  set(quest_link "")
  set(quest_libs m ${quest_static_libs})
endif()

get_filename_component(quest_target_dir "${QUEST_CARGO_TARGET_DIR}" ABSOLUTE BASE_DIR "${PROJECT_BINARY_DIR}")
cmake_path(APPEND quest_target_dir ${quest_machine} "$<IF:$<CONFIG:Debug>,debug,release>" OUTPUT_VARIABLE quest_built)
include(cmake/Kernels.cmake)
add_custom_target(quest_cargo ALL
  ${quest_compile_kernels}
  COMMAND "${CMAKE_COMMAND}" -E env ${quest_environment}
          "${QUEST_CARGO}" ${quest_cargo_command} --lib --locked "--profile=$<IF:$<CONFIG:Debug>,dev,release>" ${quest_flags}
          --target-dir "${quest_target_dir}"
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${quest_built}/${quest_cargo_file}" "${PROJECT_BINARY_DIR}/${quest_file}"
  BYPRODUCTS "${PROJECT_BINARY_DIR}/${quest_file}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  USES_TERMINAL VERBATIM)

add_library(QuEST ${quest_kind} IMPORTED GLOBAL)
add_library(QuEST::QuEST ALIAS QuEST)
add_dependencies(QuEST quest_cargo)
set_target_properties(QuEST PROPERTIES
  IMPORTED_LOCATION "${PROJECT_BINARY_DIR}/${quest_file}"
  IMPORTED_SONAME "${quest_soname}"
  # Not as system headers, which would hide the warnings that they give on purpose.
  IMPORTED_NO_SYSTEM ON
  SYSTEM OFF)
target_include_directories(QuEST INTERFACE "${PROJECT_SOURCE_DIR}/include" "${quest_made_headers}")
# CMake refuses a feature of a language that the consumer has not enabled.
set(quest_features "$<$<BOOL:$<C_COMPILER_ID>>:c_std_11>;$<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_17>")
target_compile_features(QuEST INTERFACE ${quest_features})
target_link_libraries(QuEST INTERFACE ${quest_public_libs} ${quest_libs})
