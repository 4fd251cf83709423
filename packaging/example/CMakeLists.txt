cmake_minimum_required(VERSION 3.25)
project(list-findings LANGUAGES CXX)

find_package(gprof-cuda 0.1 REQUIRED)

add_executable(list-findings list_findings.cpp)
target_link_libraries(list-findings PRIVATE gprof-cuda::analyzer)
