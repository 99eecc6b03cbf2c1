# Gives TARGET a C array called NAME, which holds the files that follow; after FOLDER PATH, each with its path from there.
function(dew_embed target name)
  cmake_parse_arguments(embed "" FOLDER "" ${ARGN})
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} "-DINPUTS=${embed_UNPARSED_ARGUMENTS}" -DFOLDER=${embed_FOLDER}
      -DOUTPUT=${output} -P ${PROJECT_SOURCE_DIR}/src/embed.cmake
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    DEPENDS ${embed_UNPARSED_ARGUMENTS} ${PROJECT_SOURCE_DIR}/src/embed.cmake
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()

add_subdirectory(sim)

include_directories(.)
# Only the IR may fuse a multiply and an add. Nothing reads errno or the floating-point flags, and
# saying so lets loops be vectorised.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-trapping-math)
# A small launch is mostly calls of Lua.
add_compile_options(-fno-plt)
# GCC would clear a struct with a string instruction, which takes longer to start than the stores take.
include(CheckCCompilerFlag)
set(clearing -mmemset-strategy=vector_loop:256:noalign,libcall:-1:noalign)
check_c_compiler_flag(${clearing} DEW_HAS_MEMSET_STRATEGY)
if(DEW_HAS_MEMSET_STRATEGY)
  add_compile_options(${clearing})
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS base/*.c lang/*.c ir/*.c emit/*.c device/*.c runtime/*.c io/*.c binding/*.c)
file(GLOB routines CONFIGURE_DEPENDS device/cpu/tile/routines*.c)
list(REMOVE_ITEM sources ${routines})

# Everything is compiled once. package/ makes the module and the libraries from these objects and `libraries`.
add_library(dew-core OBJECT ${sources})
target_include_directories(dew-core SYSTEM PRIVATE ${LUA_INCLUDE_DIR})
file(GLOB headers CONFIGURE_DEPENDS emit/module/headers/*.hpp)
dew_embed(dew-core embedded_portable ${headers} FOLDER ${CMAKE_CURRENT_SOURCE_DIR}/emit/module/headers)
dew_embed(dew-core embedded_types ${CMAKE_CURRENT_SOURCE_DIR}/emit/half.hpp FOLDER ${CMAKE_CURRENT_SOURCE_DIR})
file(GLOB kernels CONFIGURE_DEPENDS device/gpu/kernels/*.h device/gpu/kernels/*.hpp)
dew_embed(dew-core embedded_kernels ${kernels} ${CMAKE_CURRENT_SOURCE_DIR}/ir/fold_rules.h
  FOLDER ${CMAKE_CURRENT_SOURCE_DIR}/device/gpu/kernels)
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/lua/*.lua)
dew_embed(dew-core embedded_lua ${scripts} FOLDER ${PROJECT_SOURCE_DIR}/lua)
set(parts dew-core)
set(libraries m pthread ${CMAKE_DL_LIBS})

find_package(PNG 1.6)
if(PNG_FOUND)
  set_property(SOURCE io/io.c io/png.c APPEND PROPERTY COMPILE_DEFINITIONS DEW_PNG)
  target_include_directories(dew-core SYSTEM PRIVATE ${PNG_INCLUDE_DIRS})
  list(PREPEND libraries ${PNG_LIBRARIES})
endif()

find_package(JPEG)
if(JPEG_FOUND)
  set_property(SOURCE io/io.c io/jpeg.c APPEND PROPERTY COMPILE_DEFINITIONS DEW_JPEG)
  target_include_directories(dew-core SYSTEM PRIVATE ${JPEG_INCLUDE_DIRS})
  list(PREPEND libraries ${JPEG_LIBRARIES})
endif()

# libzip's own CMake package fails unless its command-line tools are installed too.
find_path(ZIP_INCLUDE_DIR zip.h)
find_library(ZIP_LIBRARY zip)
if(ZIP_INCLUDE_DIR AND ZIP_LIBRARY)
  set_property(SOURCE io/io.c io/npz_load.c io/npz_save.c APPEND PROPERTY COMPILE_DEFINITIONS DEW_ZIP)
  target_include_directories(dew-core SYSTEM PRIVATE ${ZIP_INCLUDE_DIR})
  list(PREPEND libraries ${ZIP_LIBRARY})
endif()

# Some of the routines, built with the given options. Lanes are moved as integers and used as floats.
function(dew_add_routines variant files)
  add_library(dew-${variant} OBJECT ${files})
  target_compile_definitions(dew-${variant} PRIVATE VARIANT=${variant})
  target_compile_options(dew-${variant} PRIVATE -fno-strict-aliasing ${ARGN})
  # Every routine's loop may be vectorised, and Clang warns of those that cannot be.
  target_compile_options(dew-${variant} PRIVATE $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
  if(DEW_SANITIZE MATCHES "address" AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
    # This halves their time to build. AddressSanitizer's checks become calls, and find what those two would.
    target_compile_options(dew-${variant} PRIVATE --param=asan-instrumentation-with-call-threshold=0
      -fno-sanitize=null,object-size)
  endif()
  set(parts ${parts} dew-${variant} PARENT_SCOPE)
endfunction()

dew_add_routines(portable "${routines}")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # GCC would copy a block in halves of vectors, and reading those back whole stalls.
  check_c_compiler_flag(-mmove-max=256 DEW_HAS_MOVE_MAX)
  dew_add_routines(avx2 "${routines}" -mavx2 -mfma $<$<BOOL:${DEW_HAS_MOVE_MAX}>:-mmove-max=256>
    $<$<BOOL:${DEW_HAS_MOVE_MAX}>:-mstore-max=256>)
  # With AVX-512, native code does the elementwise work, so only what it leaves to routines is built again.
  list(FILTER routines INCLUDE REGEX "_(copy|deposit|fold|keep|sort|take)[.]c$")
  dew_add_routines(avx512 "${routines}" -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma -mbmi2 -mprefer-vector-width=512)
  find_path(SLEEF_INCLUDE_DIR sleef.h)
  find_library(SLEEF_LIBRARY sleef)
  if(SLEEF_INCLUDE_DIR AND SLEEF_LIBRARY)
    target_compile_definitions(dew-avx2 PRIVATE DEW_SLEEF)
    target_include_directories(dew-avx2 SYSTEM PRIVATE ${SLEEF_INCLUDE_DIR})
    list(PREPEND libraries ${SLEEF_LIBRARY})
  endif()
endif()

add_subdirectory(package)
