# bough finds its helpers beside itself, so they share a folder and bin/bough is a link. Every path
# is relative, and the tree can be moved.
install(TARGETS bough DESTINATION lib/bough)
file(CREATE_LINK ../lib/bough/bough ${PROJECT_BINARY_DIR}/generated/bough SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/generated/bough DESTINATION bin)

install(TARGETS libbough DESTINATION lib)
install(DIRECTORY include/bough DESTINATION include)
file(CONFIGURE OUTPUT generated/bough.pc CONTENT [[
prefix=${pcfiledir}/../..
Name: bough
Description: Reads and writes branch traces
Version: @PROJECT_VERSION@
Cflags: -I${prefix}/include
Libs: -L${prefix}/lib -lbough
]] @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/generated/bough.pc DESTINATION lib/pkgconfig)

install(DIRECTORY man/ DESTINATION share/man/man1)
install(DIRECTORY docs examples DESTINATION share/doc/bough USE_SOURCE_PERMISSIONS)
install(FILES README.md LICENSE NOTICES.md DESTINATION share/doc/bough)
foreach(package libjs-chart.js libarchive-dev libiberty-dev)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION share/doc/bough/licences
          RENAME ${package} OPTIONAL)
endforeach()
install(FILES completion/bough.bash DESTINATION share/bash-completion/completions RENAME bough)
install(FILES completion/_bough DESTINATION share/zsh/vendor-completions)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The bough authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Records, analyses and simulates programs' branches")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Plug-ins are compiled at run time, and `bough cc` drives clang.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc, libc6-dev, clang-19, libllvm19")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++, graphviz")
include(CPack)
