if(NOT QUEST_ENABLE_MPI)
  return()
endif()

# More ranks than cores, as any user, and on this machine alone: shared memory and the loopback interface.
set(mpi_environment
  OMP_NUM_THREADS=1 MPIEXEC_TIMEOUT=300 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_plm=isolated
  OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_oob_tcp_if_include=lo)
list(JOIN mpi_environment "\n" lines)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/environment "${lines}\n")  # for the manual's commands
set(on_ranks ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})
set(suite $<TARGET_FILE:suite>)
set(jobs $<TARGET_FILE:mpi_jobs>)

# mpi_test(NAME [LABELS ...] [ENVIRONMENT ...] COMMAND ...)
function(mpi_test name)
  quest_test(mpi_${name} LABELS mpi ENVIRONMENT ${mpi_environment} ${ARGN})
  set_tests_properties(mpi_${name} PROPERTIES PROCESSORS 2)
endfunction()

add_library(mpi_from_cxx INTERFACE)
target_link_libraries(mpi_from_cxx INTERFACE MPI::MPI_C)
target_compile_definitions(mpi_from_cxx INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)

add_library(mpi_cases OBJECT cases.cpp)
target_link_libraries(mpi_cases PUBLIC QuEST::QuEST mpi_from_cxx)
target_compile_definitions(mpi_cases PRIVATE QUEST_PLAIN_AMPS)
quest_strict_warnings(mpi_cases)
target_link_libraries(suite PRIVATE mpi_cases)

mpi_test(suite_1 COMMAND ${on_ranks} 1 ${suite} seed=11 light)
mpi_test(suite_2 ENVIRONMENT QUEST_FUSION=on OMP_NUM_THREADS=2 COMMAND ${on_ranks} 2 ${suite} seed=12)
mpi_test(suite_4 COMMAND ${on_ranks} 4 ${suite} seed=13 light)
mpi_test(suite_8 ENVIRONMENT QUEST_FUSION=on COMMAND ${on_ranks} 8 ${suite} seed=14 light)
mpi_test(suite_gpu LABELS gpu ENVIRONMENT QUEST_PERMIT_NODES_TO_SHARE_GPU=1 COMMAND ${on_ranks} 2 ${suite} gpu seed=15)

if(QUEST_BUILD_BENCHMARKS)
  set(check ${PROJECT_SOURCE_DIR}/benches/check $<TARGET_FILE:workloads> $<IF:$<EQUAL:${QUEST_FLOAT_PRECISION},1>,2e-3,1e-8>)
  foreach(ranks 2 4)
    foreach(fusion auto on)
      mpi_test(checksums_${ranks}_${fusion} ENVIRONMENT QUEST_GPU=off QUEST_FUSION=${fusion}
        COMMAND ${check} 16 ${on_ranks} ${ranks})
    endforeach()
  endforeach()
  # At 25 qubits an exchange between GPUs is many chunks.
  mpi_test(checksums_gpu LABELS gpu ENVIRONMENT QUEST_GPU=on QUEST_PERMIT_NODES_TO_SHARE_GPU=1
    COMMAND ${check} 16,25 ${on_ranks} 2)
endif()

quest_test_program(mpi_jobs jobs.cpp)
target_link_libraries(mpi_jobs PRIVATE mpi_from_cxx)
target_compile_options(mpi_jobs PRIVATE -UQUEST_PLAIN_AMPS)
mpi_test(owned_by_the_program COMMAND ${on_ranks} 2 ${jobs} ownedByTheProgram)
if(QUEST_ENABLE_SUBCOMM)
  mpi_test(communicators COMMAND ${on_ranks} 4 ${jobs} communicators)
endif()

# Each of these saves a checkpoint, and loads the one that the last saved on another number of ranks.
foreach(ranks 4 1 2)
  mpi_test(checkpoint_${ranks} COMMAND ${on_ranks} ${ranks} ${jobs} checkpoints saved_on_${ranks}.npy ${last_file})
  set_tests_properties(mpi_checkpoint_${ranks} PROPERTIES FIXTURES_SETUP saved_on_${ranks}.npy FIXTURES_REQUIRED "${last_file}")
  set(last_file saved_on_${ranks}.npy)
endforeach()

mpi_test(large_checkpoint COMMAND ${on_ranks} 4 ${jobs} largeCheckpoint)
mpi_test(names_of_their_own COMMAND ${on_ranks} 4 ${jobs} namesOfTheirOwn)
mpi_test(limit_is_per_process COMMAND ${on_ranks} 2 ${jobs} limitIsPerProcess)
mpi_test(lone_sync_then_own_barrier ENVIRONMENT QUEST_FUSION=on COMMAND ${on_ranks} 2 ${jobs} loneSyncThenOwnBarrier)

set(ends_with ${CMAKE_CURRENT_SOURCE_DIR}/ends-with)
mpi_test(three_ranks COMMAND ${ends_with} "initQuESTEnv: Cannot distribute between 3 nodes" ${on_ranks} 3 ${jobs} errorOnAllRanks)
mpi_test(error_on_all_ranks COMMAND ${ends_with} "applyHadamard: Invalid target" ${on_ranks} 4 ${jobs} errorOnAllRanks)
mpi_test(error_on_one_rank COMMAND ${ends_with} "On rank 1: QuEST error in applyHadamard" ${on_ranks} 2 ${jobs} errorOnOneRank)
mpi_test(different_calls COMMAND ${ends_with} "made different calls" ${on_ranks} 2 ${jobs} differentCalls)
mpi_test(different_gates COMMAND ${ends_with} "made different calls" ${on_ranks} 4 ${jobs} differentGates)

# On the stand-in driver, whose memory MPI can read as a CUDA-aware one reads a GPU's.
set(stand_in $<TARGET_FILE_DIR:stand_in_cuda>)
set(emulated LD_LIBRARY_PATH=${stand_in} QUEST_NVRTC=${stand_in}/libnvrtc.so QUEST_KERNEL_CACHE=${stand_in}/kernels)
mpi_test(lone_sync_then_own_barrier_emulated ENVIRONMENT ${emulated} QUEST_GPU=on QUEST_PERMIT_NODES_TO_SHARE_GPU=1
  COMMAND ${on_ranks} 2 ${jobs} loneSyncThenOwnBarrier)
set(sharing ${emulated} QUEST_PERMIT_NODES_TO_SHARE_GPU=1)
mpi_test(suite_emulated_0 ENVIRONMENT ${sharing} QUEST_GPU_AWARE_MPI=0 COMMAND ${on_ranks} 2 ${suite} gpu seed=20 light)
mpi_test(suite_emulated_1 ENVIRONMENT ${sharing} QUEST_GPU_AWARE_MPI=1
  COMMAND ${on_ranks} 2 ${suite} gpu seed=21 light only=programs)
mpi_test(suite_emulated_hip ENVIRONMENT ${on_mi355x} QUEST_PERMIT_NODES_TO_SHARE_GPU=1 QUEST_GPU_AWARE_MPI=1
  COMMAND ${on_ranks} 2 ${suite} gpu seed=23 light only=programs)
quest_test_program(mpi_gpu_faults gpu_faults.cpp)
target_link_libraries(mpi_gpu_faults PRIVATE mpi_from_cxx stand_in_cuda)
foreach(direct 0 1)
  mpi_test(gpu_faults_${direct} ENVIRONMENT ${emulated} QUEST_GPU_AWARE_MPI=${direct}
    COMMAND ${on_ranks} 2 $<TARGET_FILE:mpi_gpu_faults>)
  set_tests_properties(mpi_gpu_faults_${direct} PROPERTIES RESOURCE_LOCK spread.npy)
endforeach()

quest_test_program(mpi_gpu_aware gpu_aware.cpp)
target_link_libraries(mpi_gpu_aware PRIVATE mpi_from_cxx)
set_target_properties(mpi_gpu_aware PROPERTIES ENABLE_EXPORTS ON)
set(aware ${on_ranks} 1 $<TARGET_FILE:mpi_gpu_aware>)
mpi_test(aware_says_no ENVIRONMENT ${emulated} MPICH_GPU_SUPPORT_ENABLED=1 COMMAND ${aware} "Open MPI v4" 0 1 0)
mpi_test(aware_says_yes ENVIRONMENT ${emulated} COMMAND ${aware} "Open MPI v4" 1 0 1)
mpi_test(aware_is_switched_off ENVIRONMENT ${emulated} COMMAND ${aware} "Open MPI v4" 2 0 0)
mpi_test(aware_on_amd_says_no ENVIRONMENT ${on_mi355x} COMMAND ${aware} "Open MPI v5" 1 0 0)
mpi_test(aware_on_amd_says_yes ENVIRONMENT ${on_mi355x} COMMAND ${aware} "Open MPI v5" 0 1 1)
mpi_test(aware_on_cray ENVIRONMENT ${emulated} MPICH_GPU_SUPPORT_ENABLED=1 COMMAND ${aware} "MPI VERSION : CRAY MPICH" 0 0 1)
