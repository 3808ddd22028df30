cmake_minimum_required(VERSION 3.20)
project(polynomial CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(RustOpt 0.1 REQUIRED)
add_executable(polynomial polynomial.cpp)
target_link_libraries(polynomial PRIVATE RustOpt::RustOpt)
