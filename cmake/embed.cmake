# embed_files(TARGET SYMBOL BASE GLOB...) adds `const struct file_set SYMBOL` to a target. It holds
# the files under BASE that match, by their paths from BASE, so that a binary runs from anywhere.
function(embed_files target symbol base)
    list(TRANSFORM ARGN PREPEND "${base}/" OUTPUT_VARIABLE globs)
    file(GLOB_RECURSE paths CONFIGURE_DEPENDS RELATIVE "${base}" ${globs})
    list(FILTER paths EXCLUDE REGEX "(^|/)(\\.|__pycache__/)")
    list(SORT paths)
    embed_paths(${target} ${symbol} "${base}" "${paths}")
endfunction()

# The same for one file, without searching the folders beside it.
function(embed_file target symbol path)
    get_filename_component(base "${path}" DIRECTORY)
    get_filename_component(name "${path}" NAME)
    embed_paths(${target} ${symbol} "${base}" "${name}")
endfunction()

function(embed_paths target symbol base paths)
    set(blobs "")
    set(rows "")
    set(inputs "")
    set(count 0)
    foreach(path IN LISTS paths)
        set(label "${symbol}_${count}")
        file(SIZE "${base}/${path}" size)
        string(APPEND blobs
            "__asm__(\".pushsection .rodata\\n${label}: .incbin \\\"${base}/${path}\\\"\\n"
            ".byte 0\\n.popsection\");\n"
            "extern const char ${label}[] __attribute__((visibility(\"hidden\")));\n")
        string(APPEND rows "    {\"${path}\", ${label}, ${size}},\n")
        list(APPEND inputs "${base}/${path}")
        math(EXPR count "${count} + 1")
    endforeach()

    set(output "${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c")
    file(GENERATE OUTPUT "${output}" CONTENT "#include \"common/base/file.h\"\n${blobs}
static const struct file files[] = {\n${rows}    {0}\n};
const struct file_set ${symbol} = {files, ${count}};\n")
    # The sizes are read when configuring, and the bytes when compiling.
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${inputs})
    set_source_files_properties("${output}" PROPERTIES OBJECT_DEPENDS "${inputs}")
    target_sources(${target} PRIVATE "${output}")
endfunction()
