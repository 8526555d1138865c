# Compiles Arm NN's sources in few, large translation units: most of a stock build goes into
# parsing the same headers for each small file. CMake reads this at the end of project().

set(FILES_PER_UNIT 40)
# A registrar must be an archive member of its own, or a link could not choose backends.
# The others define the same private names as a neighbour.
set(APART "RegistryInitializer|(Neon|Ref)WorkloadFactory|(Neon|Ref)LayerSupport|armnn/Logging")
string(APPEND APART "|^Pooling3d|NeonConvertFp32ToFp16|NeonUnidirectionalSequenceLstmWorkload")

list(TRANSFORM PATH_PREFIXES PREPEND "-ffile-prefix-map=" OUTPUT_VARIABLE prefix_maps)
# Otherwise GCC names a header by its real path where that is the shorter, and no map applies.
add_compile_options(${prefix_maps} -fno-canonical-system-headers)
# Arm NN only prepares networks, so it is built for size. This follows upstream's -O3, and wins.
add_compile_options(-Os)

function(compile_in_units target)
    get_target_property(sources ${target} SOURCES)
    get_target_property(folder ${target} SOURCE_DIR)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    list(FILTER sources EXCLUDE REGEX "${APART}")
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    set(count 0)
    foreach(source IN LISTS sources)
        math(EXPR unit "${count} / ${FILES_PER_UNIT}")
        math(EXPR count "${count} + 1")
        set_source_files_properties("${folder}/${source}" TARGET_DIRECTORY ${target}
                                    PROPERTIES UNITY_GROUP ${target}_${unit})
    endforeach()
endfunction()

function(arrange_targets)
    foreach(target armnn armnnUtils pipeClient pipeCommon ${armnnLibraries})
        compile_in_units(${target})
    endforeach()
    # The one part of Arm NN that computes.
    target_compile_options(armnnRefBackendWorkloads PRIVATE -O2)
endfunction()

if(IN_UNITS)
    cmake_language(DEFER CALL arrange_targets)
endif()
