# The C modules that specs load. Each lands in <build>/spec, where require "spec.<name>" finds it.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/spec)

add_library(spec-simulator MODULE simulator.c)
set_target_properties(spec-simulator PROPERTIES PREFIX "" OUTPUT_NAME simulator)
target_include_directories(spec-simulator PRIVATE ${LUA_INCLUDE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(spec-simulator PRIVATE "SIMULATOR_PATH=\"$<TARGET_FILE:dew-sim>\"")
target_link_libraries(spec-simulator PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(spec-simulator dew-sim)

find_path(MPFR_INCLUDE_DIR mpfr.h)
find_library(MPFR_LIBRARY mpfr)
if(MPFR_INCLUDE_DIR AND MPFR_LIBRARY)
  foreach(name accuracy big)
    add_library(spec-${name} MODULE ${name}.c)
    set_target_properties(spec-${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name})
    target_include_directories(spec-${name} PRIVATE ${LUA_INCLUDE_DIR} ${MPFR_INCLUDE_DIR} ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(spec-${name} PRIVATE ${MPFR_LIBRARY} m)
  endforeach()
endif()

add_library(spec-host MODULE host.c)
set_target_properties(spec-host PROPERTIES PREFIX "" OUTPUT_NAME host)
target_include_directories(spec-host SYSTEM PRIVATE ${LUA_INCLUDE_DIR})
target_link_libraries(spec-host PRIVATE Threads::Threads)

add_library(spec-thread MODULE thread.c ${PROJECT_SOURCE_DIR}/src/device/cpu/cores.c)
set_target_properties(spec-thread PROPERTIES PREFIX "" OUTPUT_NAME thread)
target_include_directories(spec-thread SYSTEM PRIVATE ${LUA_INCLUDE_DIR})
target_include_directories(spec-thread PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(spec-thread PRIVATE m)

add_library(spec-embed MODULE embed.c)
set_target_properties(spec-embed PROPERTIES PREFIX "" OUTPUT_NAME embed)
target_include_directories(spec-embed SYSTEM PRIVATE ${LUA_INCLUDE_DIR})
target_include_directories(spec-embed PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(spec-embed PRIVATE dew::dew Threads::Threads)

# A second dew, in which NAME.c stands between the objects and each of the functions that follow. It lands beside the
# simulator, where it looks for that.
function(dew_add_wrapped name)
  get_target_property(objects dew SOURCES)
  get_target_property(libraries dew LINK_LIBRARIES)
  add_library(spec-${name} MODULE ${name}.c ${objects})
  set_target_properties(spec-${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_include_directories(spec-${name} SYSTEM PRIVATE ${LUA_INCLUDE_DIR})
  target_include_directories(spec-${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(spec-${name} PRIVATE ${libraries})
  list(TRANSFORM ARGN PREPEND LINKER:--wrap=)
  target_link_options(spec-${name} PRIVATE LINKER:-z,nodelete,-Bsymbolic-functions ${ARGN})
  add_dependencies(spec-${name} dew)
endfunction()

dew_add_wrapped(rationed malloc calloc aligned_alloc realloc mmap free pthread_create write fwrite fflush fsync rename)
dew_add_wrapped(probed native_run)

# The example hosts land beside the simulator, where the one that links dew statically looks for it.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
find_library(LUA_LIBRARY NAMES lua5.4 lua5.5 lua NAMES_PER_DIR HINTS ${LUA_INCLUDE_DIR}/../lib)
if(LUA_LIBRARY)
  add_subdirectory(${PROJECT_SOURCE_DIR}/examples/hosts hosts)
endif()
