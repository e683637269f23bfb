# PNG and JPEG frames for `ostium angio`.
pkg_check_modules(picture_libraries IMPORTED_TARGET libpng libjpeg)
if(picture_libraries_FOUND)
  ostium_module(picture src/io/picture_module.c)
  target_link_libraries(ostium_picture PRIVATE PkgConfig::picture_libraries)
endif()
