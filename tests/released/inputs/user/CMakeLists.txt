cmake_minimum_required(VERSION 3.16)
project(user CXX)
find_package(armnn CONFIG REQUIRED)
file(WRITE "${CMAKE_BINARY_DIR}/backends.txt" "${armnn_BACKENDS}")

add_executable(api api.cpp)
target_link_libraries(api PRIVATE armnn::armnn -static -s)
armnn_audit(api STATIC MAX_SIZE 500MB)
