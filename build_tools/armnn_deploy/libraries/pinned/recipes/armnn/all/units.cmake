# Compiles Arm NN's sources in few, large translation units: most of a stock build goes into
# parsing the same headers for each small file. CMake reads this at the end of project().

set(FILES_PER_UNIT 40)
# A registrar must be an archive member of its own, or a link could not choose backends.
# The others define the same private names as a neighbour.
set(APART "RegistryInitializer|(Neon|Ref)WorkloadFactory|(Neon|Ref)LayerSupport|armnn/Logging")
string(APPEND APART "|^Pooling3d|NeonConvertFp32ToFp16|NeonUnidirectionalSequenceLstmWorkload")

list(TRANSFORM PATH_PREFIXES PREPEND "-ffile-prefix-map=" OUTPUT_VARIABLE prefix_maps)
add_compile_options(${prefix_maps})
# Otherwise GCC names a header by its real path where that is the shorter, and no map applies.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fno-canonical-system-headers>)
# Arm NN declares its half-precision type to be a floating-point one, which libc++ forbids.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-invalid-specialization>)
# Arm NN only prepares networks, so it is built for size. This follows upstream's -O3, and wins.
# What GCC does for -Os, clang does for -Oz.
add_compile_options($<IF:$<CXX_COMPILER_ID:Clang>,-Oz,-Os>)

# CMake's own unity builds take groups only from 3.18 on, and older Yocto SDKs bring 3.16.
function(compile_in_units target)
    get_target_property(apart ${target} SOURCES)
    get_target_property(folder ${target} SOURCE_DIR)
    set(joined ${apart})
    list(FILTER joined INCLUDE REGEX "\\.cpp$")
    list(FILTER joined EXCLUDE REGEX "${APART}")
    set(count 0)
    foreach(source IN LISTS joined)
        list(REMOVE_ITEM apart ${source})
        math(EXPR number "${count} / ${FILES_PER_UNIT}")
        math(EXPR count "${count} + 1")
        set(unit "${CMAKE_BINARY_DIR}/unity_${target}_${number}.cpp")
        file(APPEND "${unit}" "#include \"${folder}/${source}\"\n")
        list(APPEND units "${unit}")
    endforeach()
    list(REMOVE_DUPLICATES units)
    set_property(TARGET ${target} PROPERTY SOURCES ${units} ${apart})
endfunction()

# The recipe adds a call of this to the end of CMakeLists.txt.
function(arrange_targets)
    if(NOT IN_UNITS)
        return()
    endif()
    foreach(target armnn armnnUtils pipeClient pipeCommon ${armnnLibraries})
        compile_in_units(${target})
    endforeach()
    # The one part of Arm NN that computes.
    target_compile_options(armnnRefBackendWorkloads PRIVATE -O2)
endfunction()
