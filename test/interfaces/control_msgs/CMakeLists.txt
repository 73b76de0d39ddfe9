cmake_minimum_required(VERSION 3.20)
project(control_msgs C CXX)
include(../package.cmake)
