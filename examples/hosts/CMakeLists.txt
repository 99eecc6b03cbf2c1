# Two programs that embed Lua and dew. This folder builds by itself against an installed dew:
#
#     cmake -S examples/hosts -B build/hosts -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build/hosts
cmake_minimum_required(VERSION 3.18)
project(dew-hosts LANGUAGES C)

if(NOT TARGET dew::dew)
  find_package(dew 0.1 REQUIRED)
endif()
find_path(LUA_INCLUDE_DIR lua.h PATH_SUFFIXES lua5.4 lua5.5 REQUIRED)
find_library(LUA_LIBRARY NAMES lua5.4 lua5.5 lua NAMES_PER_DIR HINTS ${LUA_INCLUDE_DIR}/../lib REQUIRED)

add_executable(particles particles.c)
target_include_directories(particles SYSTEM PRIVATE ${LUA_INCLUDE_DIR})
target_link_libraries(particles PRIVATE dew::static ${LUA_LIBRARY})

find_package(MPI COMPONENTS C QUIET)
if(MPI_C_FOUND)
  add_executable(ranks ranks.c)
  target_include_directories(ranks SYSTEM PRIVATE ${LUA_INCLUDE_DIR})
  target_link_libraries(ranks PRIVATE dew::dew ${LUA_LIBRARY} MPI::MPI_C m ${CMAKE_DL_LIBS}) # the last two for a static Lua
endif()
