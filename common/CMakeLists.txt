pkg_check_modules(COMMON_LIBS REQUIRED IMPORTED_TARGET jansson libsodium)

add_folder_library(common)
target_link_libraries(common PUBLIC PkgConfig::COMMON_LIBS Threads::Threads m)
embed_files(common embedded_reproducers ${PROJECT_SOURCE_DIR}/reproducers *)
