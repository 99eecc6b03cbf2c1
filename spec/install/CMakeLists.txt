# A C++ host that has dew as a subdirectory. It is told LUA_INCLUDE_DIR and LUA_LIBRARY.
cmake_minimum_required(VERSION 3.18)
project(host LANGUAGES CXX)

add_subdirectory(../.. dew)
add_executable(host host.cpp)
target_include_directories(host PRIVATE ${LUA_INCLUDE_DIR})
target_link_libraries(host PRIVATE dew::static ${LUA_LIBRARY})
