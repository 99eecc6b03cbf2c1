# Run as a script: writes the files INPUTS, one after the other, into OUTPUT as the zero-ended C array NAME, and their
# length as NAME_size. With FOLDER, each file's path from there comes before it, and a zero ends both the path and
# the file.
set(bytes "")
foreach(input IN LISTS INPUTS)
  file(READ ${input} hex HEX)
  if(FOLDER)
    file(RELATIVE_PATH path ${FOLDER} ${input})
    string(HEX ${path} path)
    set(hex "${path}00${hex}00")
  endif()
  string(APPEND bytes ${hex})
endforeach()
string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
file(WRITE ${OUTPUT} "#include <stddef.h>\nconst char ${NAME}[] = {${bytes} 0};\n")
file(APPEND ${OUTPUT} "const size_t ${NAME}_size = sizeof ${NAME} - 1;\n")
