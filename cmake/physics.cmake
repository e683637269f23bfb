# The shipped model is part of the library. models/recipe.sh makes it.
set(physics_model ${PROJECT_SOURCE_DIR}/models/physics.safetensors)
set_source_files_properties(
  src/learn/physics/predict.c PROPERTIES COMPILE_DEFINITIONS "OST_PHYSICS_MODEL=\"${physics_model}\""
                                         OBJECT_DEPENDS ${physics_model})
