cmake_minimum_required(VERSION 3.20)
project(scene_categorizer)

option(MESSAGES_ONLY "Build the messages alone, for a computer that only subscribes" OFF)

foreach(dependency ament_cmake ament_cmake_python rosidl_default_generators builtin_interfaces std_msgs)
  find_package(${dependency} REQUIRED)
endforeach()

# ROS installed from wheels exports include folders that exist only where they were built.
get_directory_property(imported IMPORTED_TARGETS)
list(FILTER imported INCLUDE REGEX "__rosidl_generator_py$")
foreach(target ${imported})
  get_target_property(listed ${target} INTERFACE_INCLUDE_DIRECTORIES)
  set(present "")
  foreach(folder ${listed})
    if(EXISTS "${folder}" OR folder MATCHES "^\\$<")
      list(APPEND present "${folder}")
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${present}")
endforeach()

rosidl_generate_interfaces(${PROJECT_NAME} msg/Condition.msg msg/Observation.msg msg/Scene.msg
  msg/SceneEvent.msg DEPENDENCIES builtin_interfaces std_msgs)

# NumPy's headers may lie in a virtual environment inside this folder, which CMake won't export.
if(TARGET ${PROJECT_NAME}__rosidl_generator_py)
  get_target_property(listed ${PROJECT_NAME}__rosidl_generator_py INTERFACE_INCLUDE_DIRECTORIES)
  list(FILTER listed EXCLUDE REGEX "/numpy/|NOTFOUND")
  set_target_properties(${PROJECT_NAME}__rosidl_generator_py
    PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${listed}")
endif()

ament_export_dependencies(rosidl_default_runtime)
if(MESSAGES_ONLY)
  ament_package()
  return()
endif()

# The generator owns the Python package, so our modules are installed into it.
set(package ${PYTHON_INSTALL_DIR}/${PROJECT_NAME})
configure_file(${PROJECT_NAME}/__init__.py rosidl_generator_py/${PROJECT_NAME}/__init__.py COPYONLY)
install(DIRECTORY ${PROJECT_NAME}/ DESTINATION ${package}
  PATTERN __pycache__ EXCLUDE PATTERN definitions EXCLUDE)
install(DIRECTORY msg/ DESTINATION ${package}/base/definitions)

# The nodes run on the active virtual environment, else on .venv here, whichever Python runs colcon.
if(DEFINED ENV{VIRTUAL_ENV})
  set(NODE_PYTHON "$ENV{VIRTUAL_ENV}/bin/python")
elseif(EXISTS "${PROJECT_SOURCE_DIR}/.venv/bin/python")
  set(NODE_PYTHON "${PROJECT_SOURCE_DIR}/.venv/bin/python")
else()
  set(NODE_PYTHON "/usr/bin/env python3")
endif()
foreach(NODE categorizer_node fusion_node)
  configure_file(scripts/node.in nodes/${NODE} @ONLY
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/nodes/${NODE} DESTINATION lib/${PROJECT_NAME})
endforeach()

install(DIRECTORY launch config DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)
ament_package()
