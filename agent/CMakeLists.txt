pkg_check_modules(AGENT_LIBS REQUIRED IMPORTED_TARGET libcurl libseccomp)

add_folder_library(agent)
target_link_libraries(agent PUBLIC common PkgConfig::AGENT_LIBS ${CMAKE_DL_LIBS})

add_executable(culprit-agent main.c)
target_link_libraries(culprit-agent PRIVATE agent)
