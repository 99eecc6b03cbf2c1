# One C++ program for either vendor, whose device functions dew writes during the build:
#
#   cmake -S . -B build -DGPU_RUNTIME=HIP     (or CUDA)
#   cmake --build build && build/orbits
#
# Lua must find dew. If it is not installed, add -DDEW_FOLDER= with the folder that holds dew.so.
cmake_minimum_required(VERSION 3.21)

set(GPU_RUNTIME "" CACHE STRING "HIP or CUDA")
set(GPU_ARCH "" CACHE STRING "Such as gfx90a for HIP, or 90 for CUDA")
set(DEW_FOLDER "" CACHE PATH "The folder that holds dew.so")

if(GPU_RUNTIME STREQUAL "HIP")
  # hipcc serves as the C++ compiler, since CMake's own HIP language does not find every distribution's ROCm.
  find_program(CMAKE_CXX_COMPILER hipcc HINTS $ENV{ROCM_PATH}/bin /opt/rocm/bin REQUIRED)
  if(NOT GPU_ARCH)
    set(GPU_ARCH gfx90a)
  endif()
  set(CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS} --offload-arch=${GPU_ARCH}")
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env HIP_PLATFORM=amd)
  set(CMAKE_CXX_LINKER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
  set(ENV{HIP_PLATFORM} amd)
  project(orbits LANGUAGES CXX)
elseif(GPU_RUNTIME STREQUAL "CUDA")
  if(NOT GPU_ARCH)
    set(GPU_ARCH 75)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${GPU_ARCH})
  project(orbits LANGUAGES CUDA)
  set_source_files_properties(main.cpp PROPERTIES LANGUAGE CUDA)
else()
  message(FATAL_ERROR "Choose a vendor with -DGPU_RUNTIME=HIP or -DGPU_RUNTIME=CUDA")
endif()

find_program(LUA NAMES lua5.4 lua54 lua REQUIRED)
string(TOLOWER ${GPU_RUNTIME} target)
add_custom_command(
  OUTPUT physics.h
  COMMAND ${LUA} ${PROJECT_SOURCE_DIR}/physics.lua ${target} physics.h ${DEW_FOLDER}
  DEPENDS physics.lua
  VERBATIM)

add_executable(orbits main.cpp physics.h)
target_include_directories(orbits PRIVATE ${PROJECT_BINARY_DIR})
