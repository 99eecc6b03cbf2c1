# Links the Lua module and the libraries for hosts, and installs them. None links Lua: that is the host's own.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

file(STRINGS ${LUA_INCLUDE_DIR}/lua.h minor REGEX "define LUA_VERSION_MINOR(_N)?[ \t]+\"?[0-9]")
string(REGEX MATCH "[0-9]+" minor "${minor}")
set(lua_version 5.${minor})
set(DEW_MODULE_DIR "" CACHE STRING "Where dew.so is installed, if not in lib/lua/VERSION")
if(NOT DEW_MODULE_DIR)
  set(DEW_MODULE_DIR lib/lua/${lua_version})
endif()

foreach(part IN LISTS parts)
  list(APPEND objects $<TARGET_OBJECTS:${part}>)
endforeach()

function(dew_add_library target kind)
  add_library(${target} ${kind} ${ARGN})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME dew LINKER_LANGUAGE C INSTALL_RPATH_USE_LINK_PATH ON)
  target_link_libraries(${target} PRIVATE ${libraries})
  if(NOT kind STREQUAL STATIC)
    # Lua closes its C modules, but fork handlers and loaded drivers outlive any one state.
    target_link_options(${target} PRIVATE LINKER:-z,nodelete)
  endif()
  add_dependencies(${target} dew-sim ${parts})
endfunction()

dew_add_library(dew MODULE ${objects})
set_target_properties(dew PROPERTIES PREFIX "")
install(TARGETS dew dew-sim LIBRARY DESTINATION ${DEW_MODULE_DIR})
if(DEW_MODULE_ONLY)
  return()
endif()

dew_add_library(dew-shared SHARED ${objects})
set_target_properties(dew-shared PROPERTIES EXPORT_NAME dew VERSION ${PROJECT_VERSION} SOVERSION 0)
add_library(dew::dew ALIAS dew-shared)

# One object in which only the names of dew.h are global, so that no other can clash with a host's.
add_custom_command(
  OUTPUT dew.o
  COMMAND ${CMAKE_LINKER} -r -o dew.o ${objects}
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden dew.o
  DEPENDS ${objects}
  COMMAND_EXPAND_LISTS VERBATIM)
dew_add_library(dew-static STATIC ${CMAKE_CURRENT_BINARY_DIR}/dew.o)
set_target_properties(dew-static PROPERTIES EXPORT_NAME static)
add_library(dew::static ALIAS dew-static)

# A host that has dew as a subdirectory sees only the one header.
configure_file(../dew.h include/dew.h COPYONLY)
foreach(target dew-shared dew-static)
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()

install(FILES ../dew.h TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/lua/definitions.lua DESTINATION ${CMAKE_INSTALL_DATADIR}/dew)
install(TARGETS dew-shared dew-static EXPORT dew)
install(TARGETS dew-sim)

install(EXPORT dew NAMESPACE dew:: FILE dew-config.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/dew)
write_basic_package_version_file(dew-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/dew-config-version.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/dew)

list(TRANSFORM libraries REPLACE "^[^/]+$" "-l\\0" OUTPUT_VARIABLE private_libraries)
list(JOIN private_libraries " " private_libraries)
file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(dew.pc.in dew.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/dew.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The interpreter beside the headers comes first, for a Lua that lives in a folder of its own.
find_program(DEW_INTERPRETER NAMES lua${lua_version} lua5${minor} lua NAMES_PER_DIR
  HINTS ${LUA_INCLUDE_DIR}/../bin ${LUA_INCLUDE_DIR}/../../bin DOC "The Lua that runs the installed command")
configure_file(command.cmake.in command.cmake @ONLY)
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/command.cmake)
