# Writes the kernel files into a C file.
#
#   cmake -D ROOT=<src> -D FILES=<paths under it, split by commas> -D OUTPUT=<file.c> -P embed.cmake

string(REPLACE "," ";" FILES "${FILES}")
set(arrays "")
set(table "")
set(index 0)
foreach(name IN LISTS FILES)
  file(READ "${ROOT}/${name}" bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  string(APPEND arrays "static const unsigned char file_${index}[] = {${bytes}0};\n")
  string(APPEND table "    {\"${name}\", (const char *)file_${index}},\n")
  math(EXPR index "${index} + 1")
endforeach()
string(SHA256 digest "${table}${arrays}")

file(WRITE "${OUTPUT}" "#include \"runtime/program.h\"

${arrays}
const ups_file ups_embedded_files[] = {
${table}};
const size_t ups_embedded_count = ${index};
const char ups_embedded_digest[] = \"${digest}\";
")
