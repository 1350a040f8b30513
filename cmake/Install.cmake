# The installed package, for find_package and pkg-config, and the archives made of it. It names no path of its own.

include(CMakePackageConfigHelpers)

set(quest_package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/QuEST")
set(quest_package "${PROJECT_BINARY_DIR}/${QUEST_OUTPUT_LIB_NAME}")
configure_package_config_file(cmake/QuESTConfig.cmake.in "${quest_package}Config.cmake"
  INSTALL_DESTINATION "${quest_package_dir}" PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file("${quest_package}ConfigVersion.cmake" COMPATIBILITY AnyNewerVersion)

file(RELATIVE_PATH quest_pc_to_include "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
set(quest_pc_libs ${quest_libs})
set(quest_pc_includes "")
if(QUEST_ENABLE_SUBCOMM)
  list(APPEND quest_pc_libs ${MPI_CXX_LIBRARIES})
  list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND " -I" OUTPUT_VARIABLE quest_pc_includes)
endif()
list(TRANSFORM quest_pc_libs PREPEND -l REGEX "^[^/]")
list(JOIN quest_pc_libs " " quest_pc_libs)
list(JOIN quest_pc_includes "" quest_pc_includes)
configure_file(cmake/QuEST.pc.in "${quest_package}.pc" @ONLY)

install(FILES "${PROJECT_BINARY_DIR}/${quest_file}" ${quest_link} DESTINATION "${CMAKE_INSTALL_LIBDIR}")
install(DIRECTORY include/ "${quest_made_headers}/" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(FILES "${quest_package}Config.cmake" "${quest_package}ConfigVersion.cmake" DESTINATION "${quest_package_dir}")
install(FILES "${quest_package}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/bequest")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_NAME bequest)
  set(CPACK_PACKAGE_VERSION "${BEQUEST_VERSION}")
  set(CPACK_PACKAGE_CONTACT "The bequest project")
  set(CPACK_PACKAGE_FILE_NAME "bequest-${BEQUEST_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  if(QUEST_OLDEST_GLIBC AND NOT QUEST_ENABLE_MPI)
    # dpkg-shlibdeps would ask for the release in which this machine's glibc took over libpthread.
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${QUEST_OLDEST_GLIBC})")
  else()
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  endif()
  include(CPack)
endif()
