cmake_minimum_required(VERSION 3.20)
project(octomap_msgs C CXX)
include(../package.cmake)
