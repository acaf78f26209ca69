cmake_minimum_required(VERSION 3.16)
project(consumer CXX)

find_package(sso 0.1 REQUIRED)
add_executable(fit fit.cpp)
target_link_libraries(fit PRIVATE sso::sso)
