find_package(doctest QUIET)
if(NOT doctest_FOUND)
  message(WARNING "doctest is not installed, so ctest will fail; -DBUILD_TESTING=OFF says so")
  add_test(NAME doctest_is_installed COMMAND ${CMAKE_COMMAND} -E false)
  return()
endif()

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE cli doctest::doctest)
target_compile_definitions(unit_tests PRIVATE SOURCE_DIRECTORY="${PROJECT_SOURCE_DIR}")

include(${doctest_DIR}/doctest.cmake)
doctest_discover_tests(unit_tests)
