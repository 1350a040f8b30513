# Makes cargo build against the MPI that CMake found, and the library find that one at run time.

list(APPEND quest_environment "MPICC=${MPI_C_COMPILER}")

# The mpi crate prefers these to MPICC. Where the compiler itself links MPI, as Cray's does, they are all that it has.
if(MPI_C_LIBRARIES)
  list(PREPEND quest_environment --unset=MPI_PKG_CONFIG --unset=CRAY_MPICH_DIR)
endif()

# It does not look again when MPICC changes, but it does when CFLAGS do.
string(MD5 quest_mpi_id "${MPI_C_COMPILER} ${MPI_C_LIBRARIES}")
list(APPEND quest_environment "CFLAGS=$ENV{CFLAGS} -DBEQUEST_MPI_${quest_mpi_id}")

set(quest_mpi_folders "")
foreach(library IN LISTS MPI_C_LIBRARIES)
  cmake_path(GET library PARENT_PATH folder)
  if(NOT folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES AND NOT folder IN_LIST quest_mpi_folders)
    list(APPEND quest_mpi_folders "${folder}")
  endif()
endforeach()
if(quest_mpi_folders)
  list(JOIN quest_mpi_folders ":" quest_mpi_folders)
  list(APPEND quest_environment "BEQUEST_RPATH=${quest_mpi_folders}")
endif()
