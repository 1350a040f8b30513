# Builds the GPU's kernels into the library, for the architectures that CMake's own variables name.
# It sets quest_compile_kernels, a command to run before cargo.

set(quest_architectures "")

# A parent project may have set these for its own kernels.
if(PROJECT_IS_TOP_LEVEL OR QUEST_ENABLE_CUDA)
  foreach(name IN LISTS CMAKE_CUDA_ARCHITECTURES)
    if(name STREQUAL "native")
      execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader OUTPUT_VARIABLE name ERROR_QUIET)
      string(REPLACE "." "" name "${name}")
    elseif(name STREQUAL "all-major")
      set(name "70 80 90 100 120")
    elseif(name STREQUAL "all")
      set(name "70 75 80 86 89 90 100 120")
    endif()
    # Suffixes such as -real and -virtual make no difference here.
    string(REGEX MATCHALL "[0-9]+" numbers "${name}")
    list(TRANSFORM numbers PREPEND sm_)
    list(APPEND quest_architectures ${numbers})
  endforeach()
endif()
if(PROJECT_IS_TOP_LEVEL OR QUEST_ENABLE_HIP)
  set(names "${CMAKE_HIP_ARCHITECTURES}")
  if(names STREQUAL "native")
    execute_process(COMMAND rocm_agent_enumerator OUTPUT_VARIABLE names ERROR_QUIET)
  endif()
  string(REGEX MATCHALL "gfx[1-9][0-9a-f]+" names "${names}")
  list(APPEND quest_architectures ${names})
endif()
list(REMOVE_DUPLICATES quest_architectures)

set(quest_compile_kernels "")
if(quest_architectures)
  message(STATUS "QuEST: kernels will be built in for each of these that a compiler here knows: ${quest_architectures}")
  set(quest_kernels "${PROJECT_BINARY_DIR}/built_in_kernels")
  set(quest_compile_kernels
    COMMAND "${CMAKE_COMMAND}" -E env --unset=BEQUEST_KERNELS "QUEST_KERNEL_CACHE=${PROJECT_BINARY_DIR}/kernel_cache"
            "${QUEST_CARGO}" run --locked --profile=kernels --example=compile_kernels --target-dir "${quest_target_dir}"
            "--features=$<$<EQUAL:${QUEST_FLOAT_PRECISION},1>:f32>" -- --optional "${quest_kernels}" ${quest_architectures})
  list(APPEND quest_environment "BEQUEST_KERNELS=${quest_kernels}")
endif()
