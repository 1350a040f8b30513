cmake_minimum_required(VERSION 3.21...4.0)

# The name and version are those of the interface, so that find_package(QuEST 4.3) finds this library.
project(QuEST VERSION 4.3.0 DESCRIPTION "A fast quantum simulator behind the C API of QuEST" LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The type of build" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Options.cmake)
include(cmake/Library.cmake)
include(cmake/Install.cmake)

function(quest_strict_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Werror)
endfunction()

# Builds a program that is installed, and finds the installed library, if QUEST_INSTALL_BINARIES is on.
function(quest_add_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PUBLIC QuEST::QuEST)
  if(QUEST_INSTALL_BINARIES)
    file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
    set_target_properties(${name} PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
    install(TARGETS ${name})
  endif()
endfunction()

if(USER_SOURCE_NAMES)
  quest_add_program(${USER_OUTPUT_EXE_NAME} ${USER_SOURCE_NAMES})
  if(CMAKE_EXE_LINKER_FLAGS MATCHES "-lamdhip64|[^ ]*/libamdhip64[^ ]*")
    # Linker flags come before the program's own objects, where --as-needed drops the library. So it is named again.
    target_link_libraries(${USER_OUTPUT_EXE_NAME} PRIVATE ${CMAKE_MATCH_0})
  else()
    add_library(quest_hip_errors STATIC cmake/hip_errors.c)
    target_link_libraries(quest_hip_errors PRIVATE QuEST::QuEST)
    target_link_libraries(${USER_OUTPUT_EXE_NAME} PRIVATE quest_hip_errors)
  endif()
endif()

if(QUEST_BUILD_TESTS)
  enable_testing()
endif()
if(QUEST_BUILD_EXAMPLES OR QUEST_BUILD_TESTS)
  add_subdirectory(c_examples)
endif()
if(QUEST_BUILD_TESTS)
  add_subdirectory(tests)
endif()
if(QUEST_BUILD_BENCHMARKS)
  add_subdirectory(benches)
endif()
