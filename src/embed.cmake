# Run as a script: writes the files INPUTS, one after the other, into OUTPUT as the zero-ended C array NAME.
# With FOLDER, each file's path from there comes before it, and a zero ends both the path and the file.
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
file(WRITE ${OUTPUT} "const char ${NAME}[] = {${bytes} 0};\n")
