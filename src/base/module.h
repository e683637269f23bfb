// Heavy libraries sit behind modules, libostium_<name>.so, which load only when a command needs them.
#ifndef OST_BASE_MODULE_H
#define OST_BASE_MODULE_H

#include "base/error.h"

// Marks the symbol that a module exports. Modules see none of the library's own functions.
#define OST_MODULE_EXPORT __attribute__((visibility("default")))

typedef struct ost_module {
    const char *file, *symbol;
    const char *purpose; // completes "... needs the module"
    const char *remedy;
} ost_module;

// The address of the module's symbol. The module stays loaded.
ost_status ost_module_load(const ost_module *module, void **address, ost_error *error);

#endif
