# The man page and the completions, written by a program that links the command definitions.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(WARNING "Without CMAKE_CROSSCOMPILING_EMULATOR there is no man page, nor completions")
  return()
endif()

file(GLOB manual_sources CONFIGURE_DEPENDS cli/manual/*.cpp)
add_executable(fill_template ${manual_sources})
target_link_libraries(fill_template PRIVATE cli)
target_compile_options(fill_template PRIVATE -O0 -U_FORTIFY_SOURCE)  # it runs for a millisecond
target_link_options(fill_template PRIVATE ${runtime_link_options})

add_custom_target(manual ALL)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)

function(add_manual_file template name destination)
  set(result ${PROJECT_BINARY_DIR}/generated/${name})
  add_custom_command(OUTPUT ${result} DEPENDS fill_template ${template}
                     COMMAND fill_template ${PROJECT_SOURCE_DIR}/${template} ${result} VERBATIM)
  target_sources(manual PRIVATE ${result})
  install(FILES ${result} DESTINATION ${destination})
endfunction()

set(data ${CMAKE_INSTALL_DATADIR})
set(RDMADOCTOR_ZSH_DIR ${data}/zsh/site-functions CACHE STRING "Where zsh's completion goes")
add_manual_file(cli/manual/rdmadoctor.1.in rdmadoctor.1 ${CMAKE_INSTALL_MANDIR}/man1)
add_manual_file(completions/rdmadoctor.bash rdmadoctor ${data}/bash-completion/completions)
add_manual_file(completions/rdmadoctor.zsh _rdmadoctor ${RDMADOCTOR_ZSH_DIR})
add_manual_file(completions/rdmadoctor.fish rdmadoctor.fish ${data}/fish/vendor_completions.d)
